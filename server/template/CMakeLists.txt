cmake_minimum_required(VERSION 3.22)
project(game C)

# The hint is where the tickwire that made this project lives. CMAKE_PREFIX_PATH goes before it.
find_package(tickwire REQUIRED HINTS "@PREFIX@")

# Each build writes the types for the page. Add a .cs file for Unity or Godot, or a .h for a client in C.
tickwire_add_module(game game.c TYPES "${CMAKE_CURRENT_BINARY_DIR}/types.ts")
