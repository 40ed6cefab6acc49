bloomery_benchmark(redis batches.cpp ${PROJECT_SOURCE_DIR}/test/redis/servers.cpp
  LIBRARIES bloomery::redis PkgConfig::bloomery_hiredis)
