bloomery_test(interop contract_test.cpp guava_test.cpp parquet_test.cpp LIBRARIES bloomery::interop)

# Tests against the real Guava and DuckDB, which are skipped if those are missing at run time.
bloomery_test(interop_guava_peer guava_peer_test.cpp LIBRARIES bloomery::interop)
target_compile_definitions(interop_guava_peer_test PRIVATE
  BLOOMERY_JAVA_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/GuavaPeer.java")
bloomery_test(interop_duckdb_peer duckdb_peer_test.cpp LIBRARIES bloomery::interop)

add_executable(interop_example_test ${PROJECT_SOURCE_DIR}/docs/examples/interop.cpp)
target_link_libraries(interop_example_test PRIVATE bloomery::interop)
bloomery_warnings(interop_example_test)
add_test(NAME interop_example COMMAND interop_example_test)
