target_sources(tickwire_server PRIVATE bundle.c elf.c loader.c search.c watch.c)
