target_sources(tickwire_server PRIVATE
    access.c
    builtin.c
    call.c
    check.c
    discover.c
    frames.c
    heartbeat.c
    inbox.c
    memory_budget.c
    outlet.c
    pages.c
    relay.c
    relay_end.c
    reply.c
    request.c
    rpc.c
    run.c
    session.c
    table.c
    time_budget.c)
target_compile_definitions(tickwire_server PRIVATE TW_RELEASE="${PROJECT_VERSION}")
