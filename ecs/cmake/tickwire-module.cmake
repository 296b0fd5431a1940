# Functions for games. They are the same in the source tree, through FetchContent and in the installed package.

# tickwire_add_module(NAME SOURCE... [TYPES FILE...] [TYPES_FLAGS FLAG...])
#
# Builds NAME.so, a game for `tickwire serve`. It links to no Tickwire library: its tw_ functions come from the
# program that loads it.
#
# The target NAME_types, which is part of every build, runs `tickwire types` for each FILE: a .ts, .cs or .h, relative
# to the current source folder. It passes on each FLAG.
function(tickwire_add_module name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TYPES;TYPES_FLAGS")
    add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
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
    if(arg_TYPES)
        _tickwire_generate_types(${name} "${arg_TYPES}" "${arg_TYPES_FLAGS}")
    endif()
endfunction()

function(_tickwire_generate_types module files flags)
    if(NOT TARGET tickwire::command)
        message(FATAL_ERROR "TYPES needs the tickwire command, and this Tickwire has the ECS alone.")
    endif()
    set(language.ts typescript)
    set(language.cs csharp)
    set(language.h c)
    set(outputs "")
    foreach(file IN LISTS files)
        get_filename_component(file "${file}" ABSOLUTE)
        get_filename_component(folder "${file}" DIRECTORY)
        get_filename_component(extension "${file}" LAST_EXT)
        if(NOT DEFINED language${extension})
            message(FATAL_ERROR "A file of TYPES must end in .ts, .cs or .h: ${file}")
        endif()
        add_custom_command(OUTPUT "${file}"
            COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
            COMMAND tickwire::command types $<TARGET_FILE:${module}> --language ${language${extension}}
                    --output "${file}" ${flags}
            DEPENDS ${module} tickwire::command
            VERBATIM)
        list(APPEND outputs "${file}")
    endforeach()
    add_custom_target(${module}_types ALL DEPENDS ${outputs})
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
