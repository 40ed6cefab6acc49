# The headers, the files that find_package(bloomery) reads, and the CPack archive.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/bloomery TYPE INCLUDE)
configure_file(src/cmake/bloomery-config.cmake.in bloomery-config.cmake @ONLY)
write_basic_package_version_file(bloomery-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bloomery-config.cmake
              ${PROJECT_BINARY_DIR}/bloomery-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/bloomery)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR Bloomery)
  include(CPack)
endif()
