target_sources(tickwire_server PRIVATE blame.c cause.c find.c inputs.c methods.c relevance.c search.c writes.c)
