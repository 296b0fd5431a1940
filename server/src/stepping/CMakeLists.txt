target_sources(tickwire_server PRIVATE breakpoints.c command_log.c condition.c diff.c shadow.c watchpoint.c)
