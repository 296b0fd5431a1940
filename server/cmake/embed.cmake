# tickwire_embed_files(TARGET SYMBOL FILE...)
#
# Compiles files into a target as `const tw_embedded_file SYMBOL[]` (src/net/files.h), each under its own name without
# the folder. Call it from the folder that declares the target. This file is also the script that writes the source.

if(CMAKE_SCRIPT_MODE_FILE)
    set(arrays "")
    set(rows "")
    set(index 0)
    foreach(path IN LISTS FILES)
        file(READ ${path} bytes HEX)
        file(SIZE ${path} size)
        string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
        cmake_path(GET path FILENAME name)
        string(APPEND arrays "static const unsigned char file_${index}[] = {${bytes}0};\n")
        string(APPEND rows "    {\"${name}\", file_${index}, ${size}},\n")
        math(EXPR index "${index} + 1")
    endforeach()
    file(WRITE ${OUTPUT} "#include \"net/files.h\"\n${arrays}const tw_embedded_file ${SYMBOL}[] = {\n${rows}    {0},\n};\n")
    return()
endif()

function(tickwire_embed_files target symbol)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} "-DFILES=${ARGN}"
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        COMMENT "Embedding ${symbol}"
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
