add_executable(tickwire
    bots.c
    command.c
    crash_folder.c
    crowd.c
    handover.c
    main.c
    new.c
    remote.c
    replay.c
    serve.c
    signals.c
    supervisor.c
    ticket.c)
target_include_directories(tickwire PRIVATE ..)
target_compile_definitions(tickwire PRIVATE TW_RELEASE="${PROJECT_VERSION}")
tickwire_host_modules(tickwire)

set(template .gitignore CMakeLists.txt README.md game.c)
list(TRANSFORM template PREPEND ${PROJECT_SOURCE_DIR}/server/template/)
tickwire_embed_files(tickwire tw_template_files ${template})
