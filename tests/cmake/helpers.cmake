# One function for each kind of test. Programs are built to BUILD/tests/bin, and each is a ctest test of its own name.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(TICKWIRE_FUZZ_SECONDS 3 CACHE STRING "How long ctest runs each fuzz target")

# Under Criterion a leak or undefined behaviour is printed but passes, unless it aborts.
set(TICKWIRE_TEST_ENVIRONMENT
    ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    TSAN_OPTIONS=halt_on_error=1
    TICKWIRE_BUILD_DIR=${PROJECT_BINARY_DIR})

add_custom_target(thread_tests)
add_custom_target(test_modules)

function(tickwire_register_test name label)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 480 ENVIRONMENT "${TICKWIRE_TEST_ENVIRONMENT}")
endfunction()

# NAME SOURCE... [LINK LIBRARY...]: links to tickwire::ecs unless LINK says otherwise, and sees the private headers of
# the Tickwire libraries that it links to.
function(tickwire_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
    if(NOT arg_LINK)
        set(arg_LINK tickwire::ecs)
    endif()
    add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(${name} PRIVATE ${arg_LINK})
    foreach(library IN LISTS arg_LINK)
        if(library MATCHES "^tickwire")
            target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
        endif()
    endforeach()
endfunction()

# tickwire_add_suite(NAME SOURCE... [LINK LIBRARY...]): a Criterion suite.
function(tickwire_add_suite name)
    tickwire_add_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE PkgConfig::CRITERION)
    # Criterion's macros use arrays of variable length. Tests compile faster, and run fast enough, at -O1.
    target_compile_options(${name} PRIVATE -Wno-vla -O1)
    # Criterion loses timeouts when it runs tests in parallel.
    tickwire_register_test(${name} suite ${name} --jobs 1)
endfunction()

# tickwire_add_thread_test(NAME SOURCE... [LINK LIBRARY...]): a program with its own main, which also runs under
# ThreadSanitizer, as Criterion cannot.
function(tickwire_add_thread_test name)
    tickwire_add_program(${name} ${ARGN})
    add_dependencies(thread_tests ${name})
    tickwire_register_test(${name} thread ${name})
endfunction()

# tickwire_add_node_test(NAME FILE): a file for Node's test runner.
function(tickwire_add_node_test name file)
    cmake_path(ABSOLUTE_PATH file)
    if(TICKWIRE_SERVER)
        tickwire_register_test(${name} node ${TICKWIRE_NODE} ${file})
    endif()
endfunction()

# tickwire_add_test_module(NAME SOURCE...): a module for tests to serve, built to BUILD/tests/modules/NAME.so.
function(tickwire_add_test_module name)
    tickwire_add_module(module_${name} ${ARGN})
    add_dependencies(test_modules module_${name})
    set_target_properties(module_${name} PROPERTIES
        OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/modules)
endfunction()

# tickwire_add_fuzzer(NAME SOURCE... [LINK LIBRARY...]): the libFuzzer target fuzz_NAME, seeded from
# tests/fuzz/corpus/NAME if there is such a folder. Without TICKWIRE_FUZZ nothing is built.
function(tickwire_add_fuzzer name)
    if(NOT TICKWIRE_FUZZ)
        return()
    endif()
    tickwire_add_program(fuzz_${name} ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set(found ${PROJECT_BINARY_DIR}/tests/corpus/${name})
    file(MAKE_DIRECTORY ${found})
    file(GLOB seeds LIST_DIRECTORIES ON ${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/${name})
    tickwire_register_test(fuzz_${name} fuzz fuzz_${name}
        -seed=1 -max_total_time=${TICKWIRE_FUZZ_SECONDS} -artifact_prefix=${found}- ${found} ${seeds})
endfunction()

# tickwire_add_benchmark(NAME SOURCE... [LINK LIBRARY...]): the program bench_NAME, built with TICKWIRE_BENCH.
function(tickwire_add_benchmark name)
    if(TICKWIRE_BENCH)
        tickwire_add_program(bench_${name} ${ARGN})
    endif()
endfunction()
