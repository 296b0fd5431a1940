target_sources(tickwire_server PRIVATE exchange.c lifecycle.c sidecar.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::JANSSON PkgConfig::LWS)
