target_sources(tickwire_server PRIVATE
    action.c admission.c base64url.c builder.c claims.c commands.c delta.c event_log.c frames.c inputs.c interest.c
    keys.c layout.c listener.c methods.c player_index.c port.c rewind.c rewind_record.c roster.c round.c
    rules.c script.c seats.c shadow.c systems.c ticket.c verifier.c view.c www.c)
target_link_libraries(tickwire_server PRIVATE PkgConfig::OPENSSL)
