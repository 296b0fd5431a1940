# Installs the command, its examples and the clients, and describes the .deb that `cpack` makes.

install(TARGETS tickwire EXPORT tickwire-command RUNTIME DESTINATION bin)
install(EXPORT tickwire-command NAMESPACE tickwire:: DESTINATION lib/cmake/tickwire)
export(EXPORT tickwire-command NAMESPACE tickwire:: FILE lib/cmake/tickwire/tickwire-command.cmake)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/tickwire DESTINATION share)
install(DIRECTORY proto/csharp DESTINATION share/tickwire)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/tickwire DESTINATION lib)
install(DIRECTORY server/examples DESTINATION share/tickwire REGEX "/examples/CMakeLists.txt$" EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Tickwire authors")
set(CPACK_PACKAGE_DESCRIPTION "The tickwire command, its libraries, headers and examples.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libwebsockets-evlib-uv) # A plugin, loaded where shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, gcc | c-compiler, libc6-dev, make")
if(PROJECT_IS_TOP_LEVEL)
    include(CPack)
endif()
