pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.68)

target_sources(tickwire_server PRIVATE ask.c declared.c dispatcher.c endpoint.c entry.c methods.c transport.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::CURL)
