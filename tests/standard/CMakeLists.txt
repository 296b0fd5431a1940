tickwire_add_suite(standard_modules fixture.c hierarchy.c spatial.c transform.c)
tickwire_add_thread_test(standard_modules_threads threads.c)
