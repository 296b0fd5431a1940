add_executable(tickwire
    command.c
    main.c
    remote.c
    serve.c
    signals.c)
target_include_directories(tickwire PRIVATE ..)
target_compile_definitions(tickwire PRIVATE TW_RELEASE="${PROJECT_VERSION}")
tickwire_host_modules(tickwire)
