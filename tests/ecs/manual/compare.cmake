# cmake -DPROGRAM=FILE -DEXPECTED=FILE -P compare.cmake runs a page's program, and fails unless it prints just that.

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed ERROR_VARIABLE printed RESULT_VARIABLE status)
file(READ ${EXPECTED} expected)
if(NOT status EQUAL 0 OR NOT printed STREQUAL expected)
    message(NOTICE "The page says:\n${expected}\nIts samples print:\n${printed}")
    message(FATAL_ERROR "The page and its samples disagree (exit status ${status})")
endif()
