add_executable(tickwire
    bots.c
    command.c
    crash_folder.c
    crowd.c
    handover.c
    host.c
    main.c
    new.c
    remote.c
    replay.c
    room.c
    serve.c
    signals.c
    supervisor.c
    ticket.c
    types.c)
add_executable(tickwire::command ALIAS tickwire)
set_target_properties(tickwire PROPERTIES EXPORT_NAME command)
target_include_directories(tickwire PRIVATE ..)
target_compile_definitions(tickwire PRIVATE TW_RELEASE="${PROJECT_VERSION}")
tickwire_host_modules(tickwire)

set(template .gitignore CMakeLists.txt README.md game.c index.html main.js package.json)
list(TRANSFORM template PREPEND ${PROJECT_SOURCE_DIR}/server/template/)
tickwire_embed_files(tickwire tw_template_files ${template})
