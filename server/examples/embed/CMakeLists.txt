# A project of its own, to copy: it builds against an installed Tickwire.
cmake_minimum_required(VERSION 3.22)
project(embed C)

find_package(tickwire REQUIRED)

add_executable(embed main.c)
target_link_libraries(embed PRIVATE tickwire::server)
