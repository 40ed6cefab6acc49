bloomery_benchmark(redis batches.cpp ${PROJECT_SOURCE_DIR}/test/redis/servers.cpp
  LIBRARIES bloomery::redis PkgConfig::bloomery_hiredis)

if(BLOOMERY_CLI)
  target_sources(redis_bench PRIVATE dedup.cpp ${PROJECT_SOURCE_DIR}/test/cli/process.cpp)
  target_compile_definitions(redis_bench PRIVATE BLOOMERY_COMMAND="$<TARGET_FILE:bloomery_cli>")
  add_dependencies(redis_bench bloomery_cli)
endif()
