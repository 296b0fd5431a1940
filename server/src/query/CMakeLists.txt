target_sources(tickwire_server PRIVATE object.c order.c predicate.c print.c record.c selector.c text.c)
