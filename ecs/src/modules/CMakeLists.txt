# The standard modules. They use the public headers alone, as a game would.
target_sources(tickwire_ecs PRIVATE
    descendants.c
    hierarchy.c
    spatial.c
    spatial_cells.c
    spatial_fields.c
    spatial_search.c
    transform.c)
