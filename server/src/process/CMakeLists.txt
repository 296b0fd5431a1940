target_sources(tickwire_server PRIVATE channel.c child.c spawner.c spawner_loop.c)
