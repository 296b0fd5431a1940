# The debugger's page, bundled by esbuild into the files that the server embeds: TICKWIRE_WEB_UI_FILES.

set(client ${PROJECT_SOURCE_DIR}/proto/ts)
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS ${client}/src/*.ts)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/*.ts src/*.tsx src/*.css)

set(dist ${CMAKE_CURRENT_BINARY_DIR}/dist)
set(files index.html app.js app.css rooms.html rooms.js rooms.css icon.svg)
list(TRANSFORM files PREPEND ${dist}/)
set(TICKWIRE_WEB_UI_FILES ${files} CACHE INTERNAL "")

add_custom_command(OUTPUT ${TICKWIRE_WEB_UI_FILES}
    COMMAND ${TICKWIRE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/build.mjs ${dist}
    DEPENDS build.mjs index.html rooms.html icon.svg ${page_sources} ${client_sources} ${PROJECT_SOURCE_DIR}/package-lock.json
    COMMENT "Bundling the debugger")
add_custom_target(tickwire_web_ui DEPENDS ${TICKWIRE_WEB_UI_FILES})
add_dependencies(tickwire_web_ui tickwire_node_modules)

# The page bundles the client's sources. Tests and benchmarks import it as users do, compiled, from proto/ts/dist.
if(TICKWIRE_TESTS OR TICKWIRE_BENCH)
    add_custom_command(OUTPUT ${client}/dist/index.js
        COMMAND ${TICKWIRE_NODE} ${TICKWIRE_NODE_MODULES}/typescript/bin/tsc --project ${client} --noCheck
        DEPENDS ${client_sources} ${client}/tsconfig.json
        COMMENT "Compiling the TypeScript client")
    add_custom_target(tickwire_ts_client ALL DEPENDS ${client}/dist/index.js)
    add_dependencies(tickwire_ts_client tickwire_node_modules)
endif()
