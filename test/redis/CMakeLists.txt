add_executable(redis_example ${PROJECT_SOURCE_DIR}/docs/examples/shared_filter.cpp)
target_link_libraries(redis_example PRIVATE bloomery::redis)
bloomery_warnings(redis_example)
