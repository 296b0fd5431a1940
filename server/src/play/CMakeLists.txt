target_sources(tickwire_server PRIVATE
    act.c commands.c frames.c gate.c inputs.c layout.c mailbox.c methods.c port.c roster.c rules.c shadow.c systems.c
    ticket.c view.c www.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::OPENSSL)
