# The C one of the three clients that protocol/types runs, on a header that the build generates.
tickwire_add_test_module(thesaurus thesaurus.c TYPES ${CMAKE_CURRENT_BINARY_DIR}/thesaurus.h)
tickwire_add_program(thesaurus_client client.c LINK tickwire::proto)
target_include_directories(thesaurus_client PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(thesaurus_client module_thesaurus_types)
