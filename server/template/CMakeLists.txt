cmake_minimum_required(VERSION 3.22)
project(game C)

# The hint is where the tickwire that made this project lives. CMAKE_PREFIX_PATH goes before it.
find_package(tickwire REQUIRED HINTS "@PREFIX@")

tickwire_add_module(game game.c)
