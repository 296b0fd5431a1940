tickwire_add_suite(embedding embedding.c LINK tickwire::server)
