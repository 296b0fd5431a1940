include(cmake/embed.cmake)

tickwire_add_library(server)
target_link_libraries(tickwire_server PUBLIC tickwire::proto)
if(TARGET tickwire::ecs)
    target_link_libraries(tickwire_server PUBLIC tickwire::ecs)
endif()

# Each folder uses only those above it.
add_subdirectory(src/base)
add_subdirectory(src/net)
add_subdirectory(src/rpc)

tickwire_embed_files(tickwire_server tw_debugger_files ${TICKWIRE_WEB_UI_FILES})
add_dependencies(tickwire_server tickwire_web_ui)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/src/app/CMakeLists.txt)
    add_subdirectory(src/cli)
    add_subdirectory(examples)
endif()
