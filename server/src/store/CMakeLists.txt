pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.31)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

target_sources(tickwire_server PRIVATE
    backup.c checksums.c file.c file_log.c file_read.c file_write.c journal.c packing.c recording.c
    waiters.c wal.c writer.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::SQLITE PkgConfig::ZSTD PkgConfig::XXHASH)
