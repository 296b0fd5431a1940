enable_language(CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
include(cmake/helpers.cmake)

add_subdirectory(ecs)
add_subdirectory(standard)
add_subdirectory(bench)

if(NOT TICKWIRE_SERVER)
    return()
endif()

add_subdirectory(client)
add_subdirectory(history)
add_subdirectory(package)
add_subdirectory(play)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(types)

# In these folders a file is a test, a module or a fuzz target by being there.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} protocol/*.test.mjs browser/*.test.mjs)
foreach(script IN LISTS scripts)
    string(REPLACE .test.mjs "" name ${script})
    tickwire_add_node_test(${name} ${script})
endforeach()

file(GLOB modules CONFIGURE_DEPENDS modules/*.c)
foreach(module IN LISTS modules)
    cmake_path(GET module STEM name)
    tickwire_add_test_module(${name} ${module})
endforeach()

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
foreach(fuzzer IN LISTS fuzzers)
    cmake_path(GET fuzzer STEM name)
    tickwire_add_fuzzer(${name} ${fuzzer} LINK tickwire::server tickwire::proto)
endforeach()
