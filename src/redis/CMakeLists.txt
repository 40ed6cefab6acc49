find_package(PkgConfig REQUIRED)
pkg_check_modules(bloomery_hiredis REQUIRED IMPORTED_TARGET GLOBAL hiredis)

bloomery_library(bloomery_redis redis
  address.cpp command.cpp connection.cpp error.cpp manifest.cpp key_operations.cpp probes.cpp
  publish.cpp reply.cpp router.cpp session.cpp shards.cpp store.cpp)
target_link_libraries(bloomery_redis PUBLIC bloomery::bloomery PRIVATE PkgConfig::bloomery_hiredis)
