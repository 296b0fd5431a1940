pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.11)
pkg_check_modules(LWS REQUIRED IMPORTED_TARGET GLOBAL libwebsockets>=4.1)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET GLOBAL libssl libcrypto)
# msgpack-c changed its name in version 6.
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)

tickwire_add_library(proto
    src/client/client.c
    src/client/error.c
    src/client/link.c
    src/client/socket.c
    src/codec/bytes.c
    src/codec/codec.c
    src/codec/json_number.c
    src/codec/json_read.c
    src/codec/json_write.c
    src/codec/msgpack_read.c
    src/codec/msgpack_write.c
    src/codec/utf8.c
    src/play/blend.c
    src/play/client.c
    src/play/frame.c
    src/play/game_types.c
    src/play/match.c
    src/play/peer.c
    src/play/predictor.c
    src/play/replica.c
    src/play/request.c
    src/play/row.c
    src/play/schema.c
    src/value/convert.c
    src/value/document.c
    src/value/value.c)
target_link_libraries(tickwire_proto PRIVATE PkgConfig::JANSSON PkgConfig::LWS PkgConfig::MSGPACK PkgConfig::OPENSSL)
