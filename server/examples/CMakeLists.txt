# The bundled games. `tickwire serve NAME` finds them in lib/tickwire/examples.

function(tickwire_add_example name)
    list(TRANSFORM ARGN PREPEND ${name}/ REGEX "\\." OUTPUT_VARIABLE arguments)
    tickwire_add_module(${name} ${arguments})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tickwire/examples)
endfunction()

tickwire_add_example(arena arena.c bots.c match.c motion.c outposts.c pickups.c players.c sensing.c ships.c weapons.c
    TYPES page/types.ts)
tickwire_add_example(mystery mystery.c)
tickwire_add_example(swarm swarm.c scene.c)
tickwire_add_example(versions versions.c)

find_path(CHIPMUNK_INCLUDE_DIR chipmunk/chipmunk.h)
find_library(CHIPMUNK_LIBRARY chipmunk)
if(CHIPMUNK_INCLUDE_DIR AND CHIPMUNK_LIBRARY)
    tickwire_add_example(siege siege.c physics.c)
    target_include_directories(siege SYSTEM PRIVATE ${CHIPMUNK_INCLUDE_DIR})
    target_link_libraries(siege PRIVATE ${CHIPMUNK_LIBRARY})
else()
    message(STATUS "Chipmunk (libchipmunk-dev) was not found, so the example `siege` is left out.")
endif()

# The arena's page. The play port serves the folder NAME-www that lies beside a module.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/arena/page)
set(www ${PROJECT_BINARY_DIR}/lib/tickwire/examples/arena-www)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page}/* ${PROJECT_SOURCE_DIR}/proto/ts/src/*.ts)
add_custom_command(OUTPUT ${www}/index.html ${www}/icon.svg ${www}/main.js ${www}/style.css
    COMMAND ${TICKWIRE_NODE_MODULES}/.bin/esbuild index.html icon.svg main.ts style.css --outdir=${www}
        --bundle --minify --format=esm --conditions=source --loader:.html=copy --loader:.svg=copy --log-level=warning
    WORKING_DIRECTORY ${page}
    DEPENDS ${page_sources} ${page}/types.ts ${PROJECT_SOURCE_DIR}/package-lock.json
    COMMENT "Bundling the arena's page")
add_custom_target(arena_page ALL DEPENDS ${www}/index.html)
add_dependencies(arena_page arena_types tickwire_node_modules)
