if(NOT TICKWIRE_BENCH)
    return()
endif()

tickwire_add_benchmark(ecs
    ecs/arrays.c ecs/arrays_game.c ecs/harness.c ecs/main.c ecs/rows.c
    ecs/tickwire_game.c ecs/tickwire_structure.c ecs/tickwire_systems.c ecs/tickwire_world.c
    ${PROJECT_SOURCE_DIR}/server/examples/swarm/scene.c)
target_include_directories(bench_ecs PRIVATE ${PROJECT_SOURCE_DIR}/server/examples)
# Every contender's kernels get the flags that we advise for systems. The library is linked as it ships.
target_compile_options(bench_ecs PRIVATE -O3 -march=native -fno-math-errno)

find_path(TICKWIRE_ENTT entt/entity/registry.hpp HINTS ${PROJECT_BINARY_DIR}/entt/include)
if(TICKWIRE_ENTT)
    target_sources(bench_ecs PRIVATE ecs/entt.cpp)
    target_include_directories(bench_ecs SYSTEM PRIVATE ${TICKWIRE_ENTT})
    target_compile_definitions(bench_ecs PRIVATE BENCH_WITH_ENTT)
    # This tree keeps asserts in every build, but a game ships EnTT without its own.
    target_compile_definitions(bench_ecs PRIVATE ENTT_DISABLE_ASSERT)
endif()

if(TICKWIRE_SERVER)
    tickwire_add_benchmark(round_trip server/round_trip.c LINK tickwire::server)
    tickwire_add_benchmark(bare_players players/bare.c LINK tickwire::proto PkgConfig::LWS PkgConfig::LIBUV)
endif()
