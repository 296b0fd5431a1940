target_sources(tickwire_server PRIVATE export.c import.c text.c)
