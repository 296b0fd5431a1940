target_sources(tickwire_server PRIVATE
    access.c
    builtin.c
    call.c
    check.c
    discover.c
    frames.c
    inbox.c
    outlet.c
    pages.c
    heartbeat.c
    reply.c
    request.c
    rpc.c
    session.c
    table.c)
target_compile_definitions(tickwire_server PRIVATE TW_RELEASE="${PROJECT_VERSION}")
