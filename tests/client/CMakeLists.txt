tickwire_add_thread_test(c_client client.c LINK tickwire::server)
