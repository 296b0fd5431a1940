target_sources(tickwire_server PRIVATE bit_flags.c decode.c lookup.c patch.c path.c read.c schema.c)
