# Packs the TypeScript client into share/tickwire, where a project from `tickwire new` finds it. It is compiled in the
# build tree, since other build trees and running tests may be reading proto/ts/dist.

set(client ${PROJECT_SOURCE_DIR}/proto/ts)
set(staging ${CMAKE_CURRENT_BINARY_DIR}/client)
set(shared ${PROJECT_BINARY_DIR}/share/tickwire)
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS ${client}/src/*.ts)
set(client_files ${client}/package.json ${client}/README.md ${client}/LICENSE)

add_custom_command(OUTPUT ${shared}/tickwire-client-${PROJECT_VERSION}.tgz
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${staging}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${staging} ${shared}
    COMMAND ${CMAKE_COMMAND} -E copy ${client_files} ${staging}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${client}/src ${staging}/src
    COMMAND ${TICKWIRE_NODE} ${TICKWIRE_NODE_MODULES}/typescript/bin/tsc --project ${client} --noCheck
            --outDir ${staging}/dist
    COMMAND ${TICKWIRE_NPM} pack ${staging} --ignore-scripts --loglevel=error --pack-destination ${shared}
    DEPENDS ${client_sources} ${client_files} ${client}/tsconfig.json
    COMMENT "Packing the TypeScript client"
    VERBATIM)
add_custom_target(tickwire_client_package ALL DEPENDS ${shared}/tickwire-client-${PROJECT_VERSION}.tgz)
add_dependencies(tickwire_client_package tickwire_node_modules)
