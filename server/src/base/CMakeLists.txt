target_sources(tickwire_server PRIVATE array.c clock.c deadline.c escape.c flags.c flags_copy.c fork.c logger.c metrics.c nearest.c packet.c problem.c queue.c secret.c)
