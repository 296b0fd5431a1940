# Only the command prints types, so these are not part of the library.
target_sources(tickwire PRIVATE c.c csharp.c model.c scope.c typescript.c)
