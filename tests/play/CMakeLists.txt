tickwire_add_suite(play_suite declarations.c prediction.c replica.c rewind.c vectors.c LINK tickwire::server tickwire::proto)
target_compile_definitions(play_suite PRIVATE VECTORS="${PROJECT_SOURCE_DIR}/tests/vectors/play.json")
tickwire_add_thread_test(play_client client.c ../modules/meadow.c LINK tickwire::server tickwire::proto)
tickwire_add_suite(play_forms forms.c ../modules/forms.c LINK tickwire::server tickwire::proto)
