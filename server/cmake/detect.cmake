# Sets server_by_default. Within another project, a machine that cannot build the server still gets ecs.

set(server_by_default ON)
if(PROJECT_IS_TOP_LEVEL OR DEFINED TICKWIRE_SERVER)
    return()
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    find_program(TICKWIRE_NPM npm)
    pkg_check_modules(TICKWIRE_NEEDS QUIET libwebsockets jansson sqlite3 libzstd libxxhash libssl libuv libdw libcurl)
    pkg_search_module(TICKWIRE_NEEDS_MSGPACK QUIET msgpack-c msgpack)
endif()
if(NOT (TICKWIRE_NPM AND TICKWIRE_NEEDS_FOUND AND TICKWIRE_NEEDS_MSGPACK_FOUND))
    message(STATUS "Tickwire: building ecs alone. For the server, set TICKWIRE_SERVER to ON: it names what is missing.")
    set(server_by_default OFF)
endif()
