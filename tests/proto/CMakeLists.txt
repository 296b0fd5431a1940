tickwire_add_suite(proto codec.c numbers.c value.c LINK tickwire::proto)
