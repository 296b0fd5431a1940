pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

target_sources(tickwire_server PRIVATE
    address.c connection.c files.c guard.c head.c http.c listener.c passing.c plain.c proxies.c sockets.c tls.c tunnel.c websocket.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::LIBUV PkgConfig::LWS PkgConfig::OPENSSL)
