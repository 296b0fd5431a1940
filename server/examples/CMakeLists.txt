# The bundled games. `tickwire serve NAME` finds them in lib/tickwire/examples.

function(tickwire_add_example name)
    list(TRANSFORM ARGN PREPEND ${name}/ OUTPUT_VARIABLE sources)
    tickwire_add_module(${name} ${sources})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tickwire/examples)
endfunction()

tickwire_add_example(arena arena.c bots.c match.c motion.c outposts.c pickups.c players.c sensing.c ships.c weapons.c)
tickwire_add_example(mystery mystery.c)
tickwire_add_example(swarm swarm.c scene.c)
tickwire_add_example(versions versions.c)
