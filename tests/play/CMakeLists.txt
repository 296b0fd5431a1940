tickwire_add_suite(play_suite declarations.c replica.c LINK tickwire::server tickwire::proto)
tickwire_add_thread_test(play_client client.c ../modules/meadow.c LINK tickwire::server tickwire::proto)
