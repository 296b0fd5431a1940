tickwire_add_thread_test(history_host host.c ../modules/ledger.c LINK tickwire::server)
