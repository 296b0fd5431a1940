target_sources(tickwire_server PRIVATE clock.c flags.c logger.c metrics.c nearest.c problem.c queue.c)
