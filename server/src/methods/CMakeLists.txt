target_sources(tickwire_server PRIVATE
    control.c crash.c entities.c explain.c page.c queries.c schedule.c storage.c systems.c types.c probe_ticks.c world.c)
