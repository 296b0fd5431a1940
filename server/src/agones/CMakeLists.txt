target_sources(tickwire_server PRIVATE exchange.c game_server.c lifecycle.c reservations.c sidecar.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::CURL PkgConfig::JANSSON)
