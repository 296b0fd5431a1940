target_sources(tickwire_server PRIVATE
    action.c commands.c frames.c inputs.c layout.c listener.c methods.c port.c roster.c rules.c shadow.c systems.c
    ticket.c view.c www.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::OPENSSL)
