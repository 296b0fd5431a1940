# Each page of docs/ecs that shows output is a test: its samples are compiled and run, and must print what it shows.

add_custom_target(ecs_manual)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/ecs/*.md)
foreach(page IN LISTS pages)
    file(STRINGS ${page} outputs REGEX "^```text output$")
    if(NOT outputs)
        continue()
    endif()
    cmake_path(GET page STEM name)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_command(OUTPUT ${stem}.c ${stem}.txt DEPENDS ${page} extract.cmake
        COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DSTEM=${stem} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake)
    tickwire_add_program(ecs_manual_${name} ${stem}.c)
    add_dependencies(ecs_manual ecs_manual_${name})
    tickwire_register_test(ecs_manual/${name} suite ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:ecs_manual_${name}>
        -DEXPECTED=${stem}.txt -P ${CMAKE_CURRENT_SOURCE_DIR}/compare.cmake)
endforeach()
