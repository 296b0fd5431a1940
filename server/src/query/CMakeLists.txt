target_sources(tickwire_server PRIVATE object.c order.c predicate.c print.c record.c selection.c text.c)
