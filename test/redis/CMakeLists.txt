add_executable(redis_example ${PROJECT_SOURCE_DIR}/docs/examples/shared_filter.cpp)
target_link_libraries(redis_example PRIVATE bloomery::redis)
bloomery_warnings(redis_example)

bloomery_test(redis UNOPTIMIZED compact_fleet_test.cpp compact_test.cpp expiry_test.cpp
  failure_test.cpp filter_test.cpp fleet_test.cpp large_batch_test.cpp lease_test.cpp
  members_test.cpp orphans_test.cpp production_test.cpp replication_test.cpp servers.cpp
  stored_form_test.cpp version_test.cpp
  LIBRARIES bloomery::redis PkgConfig::bloomery_hiredis)
target_compile_definitions(redis_test PRIVATE BLOOMERY_REDIS_EXAMPLE="$<TARGET_FILE:redis_example>"
  BLOOMERY_REDIS_MANUAL="${PROJECT_SOURCE_DIR}/docs/redis.md")
add_dependencies(redis_test redis_example)
