target_sources(tickwire_server PRIVATE gauges.c server.c settings.c)
