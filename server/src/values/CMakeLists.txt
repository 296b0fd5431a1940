target_sources(tickwire_server PRIVATE lookup.c patch.c path.c read.c schema.c)
