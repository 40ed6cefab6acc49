find_package(PkgConfig REQUIRED)
pkg_check_modules(bloomery_murmurhash REQUIRED IMPORTED_TARGET GLOBAL libmurmurhash)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bloomery_library(bloomery_interop interop ${sources})
target_link_libraries(bloomery_interop
  PUBLIC bloomery::bloomery PRIVATE PkgConfig::bloomery_murmurhash)
bloomery_use_xxhash(bloomery_interop)
file(GLOB probes CONFIGURE_DEPENDS *_probes.cpp)
bloomery_hot_loops(${probes} hashers.cpp)
