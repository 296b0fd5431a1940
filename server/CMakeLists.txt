include(cmake/embed.cmake)

tickwire_add_library(server)
target_link_libraries(tickwire_server PUBLIC tickwire::proto)
target_link_libraries(tickwire_server PUBLIC tickwire::ecs)

# Each folder uses only those above it.
add_subdirectory(src/base)
add_subdirectory(src/crash)
add_subdirectory(src/net)
add_subdirectory(src/rpc)
add_subdirectory(src/values)
add_subdirectory(src/query)
add_subdirectory(src/stepping)
add_subdirectory(src/scene)
add_subdirectory(src/loop)
add_subdirectory(src/methods)
add_subdirectory(src/streams)
add_subdirectory(src/play)
add_subdirectory(src/store)
add_subdirectory(src/history)
add_subdirectory(src/agones)
add_subdirectory(src/app)

tickwire_embed_files(tickwire_server tw_debugger_files ${TICKWIRE_WEB_UI_FILES})
add_dependencies(tickwire_server tickwire_web_ui)

add_subdirectory(src/cli)
add_subdirectory(src/generate)
add_subdirectory(examples)

if(NOT TICKWIRE_SANITIZE)
    include(cmake/client.cmake)
endif()
