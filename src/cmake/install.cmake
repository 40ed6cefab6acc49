# The headers, the files that find_package(bloomery) and pkg-config read, and the CPack archive.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/bloomery TYPE INCLUDE)
configure_file(src/cmake/bloomery-config.cmake.in bloomery-config.cmake @ONLY)
write_basic_package_version_file(bloomery-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bloomery-config.cmake
              ${PROJECT_BINARY_DIR}/bloomery-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/bloomery)

# Paths are relative to the file itself, so the installed tree can be moved.
function(bloomery_pkg_config pc_name pc_requires pc_libraries)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH pc_prefix ${folder} ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH pc_includes ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(src/cmake/bloomery.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

bloomery_pkg_config(bloomery "" "-lbloomery -lboost_serialization -pthread")
if(BLOOMERY_INTEROP)
  bloomery_pkg_config(bloomery-interop "bloomery libmurmurhash" -lbloomery_interop)
endif()
if(BLOOMERY_REDIS)
  bloomery_pkg_config(bloomery-redis "bloomery hiredis openssl" -lbloomery_redis)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR Bloomery)
  include(CPack)
endif()
