# Compiler settings for every target in this tree. Nothing here reaches a project that links to us.

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

    find_program(TICKWIRE_CCACHE ccache)
    if(TICKWIRE_CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
        # Relative paths let two checkouts share their results.
        set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${TICKWIRE_CCACHE})
        set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
    endif()
endif()

# The build tree is laid out like an installation, so the command finds its examples the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(
    -UNDEBUG # An assert states a cheap invariant, and stays on in every build.
    -ffp-contract=off -fno-semantic-interposition
    -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wundef
    -Wno-missing-field-initializers # Zero means default in every desc.
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Werror=implicit-function-declaration>"
    $<$<BOOL:${TICKWIRE_WERROR}>:-Werror>)

if(TICKWIRE_SANITIZE)
    add_compile_options(-fsanitize=${TICKWIRE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
    add_link_options(-fsanitize=${TICKWIRE_SANITIZE})
    add_compile_definitions(TICKWIRE_VALIDATE) # Turns on the checks that cost too much for a release.
endif()
if(TICKWIRE_FUZZ)
    if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
        message(FATAL_ERROR "TICKWIRE_FUZZ needs clang: configure with -DCMAKE_C_COMPILER=clang")
    endif()
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
