# Functions for games. They are the same in the source tree, through FetchContent and in the installed package.

# tickwire_add_module(NAME SOURCE...)
#
# Builds NAME.so, a game for `tickwire serve`. It links to no Tickwire library: its tw_ functions come from the
# program that loads it.
function(tickwire_add_module name)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
    foreach(library IN ITEMS tickwire::ecs tickwire::server)
        if(TARGET ${library})
            target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
        endif()
    endforeach()
    # TW_EACH loops vectorise at -O3 and not at -O2, and sqrtf only when it need not set errno.
    target_compile_options(${name} PRIVATE -ffp-contract=off -fno-math-errno)
    # For the files and lines in the report of a crash. It changes no code.
    target_compile_options(${name} PRIVATE -g)
    if(NOT TICKWIRE_SANITIZE)
        target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
    endif()
    target_link_libraries(${name} PRIVATE m)
endfunction()

# tickwire_host_modules(PROGRAM)
#
# Links a program to Tickwire so that the modules it loads find every public function, also those it never calls.
function(tickwire_host_modules program)
    set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
    foreach(library IN ITEMS tickwire::server tickwire::ecs)
        if(TARGET ${library})
            target_link_options(${program} PRIVATE
                "LINKER:--push-state,--whole-archive,--no-as-needed,$<TARGET_FILE:${library}>,--pop-state")
            target_link_libraries(${program} PRIVATE ${library})
        endif()
    endforeach()
endfunction()
