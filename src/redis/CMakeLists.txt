find_package(PkgConfig REQUIRED)
pkg_check_modules(bloomery_hiredis REQUIRED IMPORTED_TARGET GLOBAL hiredis)
find_package(OpenSSL 1.1.1 REQUIRED GLOBAL)

bloomery_library(bloomery_redis redis
  address.cpp claim.cpp command.cpp connection.cpp error.cpp key_operations.cpp manifest.cpp
  probes.cpp publish.cpp removal.cpp reply.cpp router.cpp session.cpp shards.cpp store.cpp tls.cpp
  wire.cpp)
target_link_libraries(bloomery_redis PUBLIC bloomery::bloomery
  PRIVATE PkgConfig::bloomery_hiredis OpenSSL::SSL)
