target_sources(tickwire_server PRIVATE archetypes.c chunks.c plot.c query.c status.c systems.c)
