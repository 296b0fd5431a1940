# Node.js, for the pages that the server embeds. Whatever runs a tool from node_modules depends on the target
# tickwire_node_modules, which installs the packages of the lock file.

find_program(TICKWIRE_NODE NAMES node nodejs)
find_program(TICKWIRE_NPM npm)
if(NOT TICKWIRE_NODE OR NOT TICKWIRE_NPM)
    message(FATAL_ERROR "The debugger is built with Node.js 18 or later and npm. Install them, "
                        "or build ecs alone with -DTICKWIRE_SERVER=OFF.")
endif()

set(TICKWIRE_NODE_MODULES ${PROJECT_SOURCE_DIR}/node_modules)

# Several build trees share one node_modules, so the check compares contents and not the times of files.
add_custom_target(tickwire_node_modules
    COMMAND ${CMAKE_COMMAND} -E env NPM=${TICKWIRE_NPM} sh ${CMAKE_CURRENT_LIST_DIR}/install-node-modules.sh
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Checking node_modules")
