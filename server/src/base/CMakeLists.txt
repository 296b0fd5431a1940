target_sources(tickwire_server PRIVATE array.c clock.c flags.c logger.c metrics.c nearest.c problem.c queue.c)
