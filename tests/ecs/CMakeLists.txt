# The ECS's tests, all through its public headers. TICKWIRE_TEST_EFFORT=100 makes the random ones try 100 times the seeds.

add_library(ecs_test_support STATIC
    support/check.c support/rig.c support/state.c
    random/palette.c random/operation.c random/model.c random/compare.c random/invent.c random/script.c
    random/schedule.c snapshots/stored.c)
target_include_directories(ecs_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ecs_test_support PUBLIC tickwire::ecs)
target_compile_options(ecs_test_support PRIVATE -O1)

file(GLOB rules CONFIGURE_DEPENDS rules/*.c)
tickwire_add_suite(ecs_rules ${rules} support/suite.c support/criterion_failure.c LINK ecs_test_support)
tickwire_add_suite(ecs_random random/operations_test.c random/memory_test.c support/criterion_failure.c
    LINK ecs_test_support)
tickwire_add_suite(ecs_snapshots snapshots/restore.c snapshots/sharing.c snapshots/migration.c snapshots/damage.c
    snapshots/declared.c
    support/suite.c support/criterion_failure.c LINK ecs_test_support)
tickwire_add_thread_test(ecs_schedules random/schedules_test.c support/plain_failure.c LINK ecs_test_support)
tickwire_add_thread_test(ecs_cpp_game cpp_game.cpp)
tickwire_add_fuzzer(snapshot snapshots/fuzz.c support/plain_failure.c LINK ecs_test_support)

add_subdirectory(manual)
