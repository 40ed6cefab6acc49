find_package(PkgConfig REQUIRED)
pkg_check_modules(bloomery_murmurhash REQUIRED IMPORTED_TARGET GLOBAL libmurmurhash)

set(hot_sources guava_batches.cpp hashers.cpp parquet_probes.cpp)
bloomery_library(bloomery_interop interop guava.cpp parquet.cpp ${hot_sources})
target_link_libraries(bloomery_interop
  PUBLIC bloomery::bloomery PRIVATE PkgConfig::bloomery_murmurhash)
bloomery_use_xxhash(bloomery_interop)
# As in the core, probes are fast in any optimised build.
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
