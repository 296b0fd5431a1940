# Turns a page of the manual into a program and what it must print.
# cmake -DPAGE=FILE.md -DSTEM=PATH -P extract.cmake writes PATH.c and PATH.txt from these fenced blocks, in order:
#   c              declarations
#   c main         statements for main, which has a new `world`
#   text output    lines that the program prints

function(collect label result)
    file(READ ${PAGE} rest)
    set(blocks "")
    while(1)
        string(FIND "${rest}" "```${label}\n" start)
        if(start EQUAL -1)
            break()
        endif()
        string(LENGTH "```${label}\n" fence)
        math(EXPR start "${start} + ${fence}")
        string(SUBSTRING "${rest}" ${start} -1 rest)
        string(FIND "${rest}" "```" length)
        string(SUBSTRING "${rest}" 0 ${length} block)
        string(APPEND blocks "${block}")
    endwhile()
    set(${result} "${blocks}" PARENT_SCOPE)
endfunction()

collect("c" declarations)
collect("c main" statements)
collect("text output" output)

set(program "#include <stdio.h>\n#include <tickwire/tickwire.h>\n\n${declarations}")
if(NOT statements STREQUAL "")
    string(APPEND program "
static void print_line(void *context, const tw_log_entry *entry) {
    (void)context;
    printf(\"log: %s\\n\", entry->message);
}

int main(void) {
tw_world *world = tw_world_create(&(tw_world_desc){.workers = 2, .log = print_line});
${statements}
tw_world_destroy(world);
}
")
endif()
file(WRITE ${STEM}.c "${program}")
file(WRITE ${STEM}.txt "${output}")
