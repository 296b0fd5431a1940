target_sources(tickwire_server PRIVATE advance.c crash.c tick_starts.c tick_task.c events.c game.c journal.c pace.c stage.c stream.c transcripts.c)
target_link_libraries(tickwire_server PRIVATE ${CMAKE_DL_LIBS})
