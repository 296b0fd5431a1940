# Installs each library twice, static and shared, with its headers, its pkg-config file and the CMake package.
# Every path in what is installed is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/tickwire)
set(static_dependencies "")

# The pkg-config modules that a target links to, as the prefixes that pkg_check_modules was given.
function(tickwire_list_dependencies target result)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    list(FILTER libraries INCLUDE REGEX "^PkgConfig::")
    list(TRANSFORM libraries REPLACE "^PkgConfig::" "")
    list(REMOVE_DUPLICATES libraries)
    set(${result} ${libraries} PARENT_SCOPE)
endfunction()

# The shared library is linked from the static one's objects, so nothing is compiled twice.
function(tickwire_add_shared_library part)
    set(target tickwire_${part}_shared)
    add_library(${target} SHARED $<TARGET_OBJECTS:tickwire_${part}>)
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME tickwire-${part} EXPORT_NAME ${part} LINKER_LANGUAGE C
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${part}/include>)
    target_compile_features(${target} INTERFACE c_std_11)
    target_compile_options(${target} INTERFACE -ffp-contract=off)
    target_link_options(${target} PRIVATE $<$<NOT:$<BOOL:${TICKWIRE_SANITIZE}>>:LINKER:--no-undefined>)
    get_target_property(libraries tickwire_${part} LINK_LIBRARIES)
    foreach(library IN LISTS libraries)
        if(library MATCHES "^tickwire(::|_)(ecs|proto)$")
            target_link_libraries(${target} PUBLIC tickwire_${CMAKE_MATCH_2}_shared)
        elseif(library STREQUAL m)
            target_link_libraries(${target} PUBLIC m)
        elseif(NOT library MATCHES "^::@") # CMake's mark for a link made from another folder.
            target_link_libraries(${target} PRIVATE ${library})
        endif()
    endforeach()
endfunction()

foreach(part IN ITEMS ecs proto server)
    if(NOT TARGET tickwire_${part})
        continue()
    endif()
    tickwire_add_shared_library(${part})
    install(TARGETS tickwire_${part} EXPORT tickwire-static ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
    install(TARGETS tickwire_${part}_shared EXPORT tickwire-shared LIBRARY DESTINATION lib INCLUDES DESTINATION include)
    install(DIRECTORY ${part}/include/ DESTINATION include)

    # pkg-config's Requires.private would make every user install the headers of our dependencies.
    set(private_libraries "")
    tickwire_list_dependencies(tickwire_${part} dependencies)
    foreach(dependency IN LISTS dependencies)
        list(APPEND private_libraries ${${dependency}_LDFLAGS})
        list(JOIN ${dependency}_LDFLAGS " " flags)
        list(APPEND static_dependencies "    tickwire_declare_dependency(${dependency} ${flags})")
    endforeach()
    list(REMOVE_DUPLICATES private_libraries)
    list(JOIN private_libraries " " private_libraries)
    set(requires "")
    if(part STREQUAL server)
        set(requires "tickwire-ecs tickwire-proto")
    endif()
    configure_file(${CMAKE_CURRENT_LIST_DIR}/tickwire.pc.in tickwire-${part}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/tickwire-${part}.pc DESTINATION lib/pkgconfig)
endforeach()
list(REMOVE_DUPLICATES static_dependencies)
list(JOIN static_dependencies "\n" static_dependencies)

# The package is put together in the build tree, where find_package can use it without installing.
configure_file(${CMAKE_CURRENT_LIST_DIR}/tickwire-config.cmake.in ${package_folder}/tickwire-config.cmake @ONLY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tickwire-module.cmake ${package_folder}/tickwire-module.cmake COPYONLY)
write_basic_package_version_file(${package_folder}/tickwire-config-version.cmake COMPATIBILITY SameMajorVersion)
foreach(file IN ITEMS config config-version module)
    install(FILES ${PROJECT_BINARY_DIR}/${package_folder}/tickwire-${file}.cmake DESTINATION ${package_folder})
endforeach()
foreach(kind IN ITEMS static shared)
    export(EXPORT tickwire-${kind} NAMESPACE tickwire:: FILE ${package_folder}/tickwire-${kind}.cmake)
    install(EXPORT tickwire-${kind} NAMESPACE tickwire:: DESTINATION ${package_folder})
endforeach()

install(FILES LICENSE NOTICES.md DESTINATION share/doc/tickwire)
