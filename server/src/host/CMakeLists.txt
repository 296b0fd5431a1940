target_sources(tickwire_server PRIVATE
    booking.c
    cluster.c
    control.c
    data.c
    host.c
    kinds.c
    listing.c
    lobby.c
    matching.c
    methods.c
    metrics.c
    room_link.c
    room_process.c
    room_spec.c
    rooms.c
    routing.c)
