pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)

target_sources(tickwire_server PRIVATE backtrace.c report.c rescuer.c symbols.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::LIBDW)
