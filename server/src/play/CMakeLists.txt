target_sources(tickwire_server PRIVATE
    action.c builder.c commands.c delta.c event_log.c frames.c inputs.c interest.c layout.c listener.c methods.c
    player_index.c port.c rewind.c rewind_record.c roster.c round.c rules.c seats.c shadow.c systems.c ticket.c view.c www.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::OPENSSL)
