find_package(nlohmann_json CONFIG REQUIRED)

bloomery_test(cli_input UNOPTIMIZED input_test.cpp reading.cpp csv_test.cpp
  LIBRARIES bloomery_cli_input)

bloomery_test(cli UNOPTIMIZED build_test.cpp checkpoint_test.cpp commands_test.cpp
  delivery_test.cpp grow_test.cpp integer_keys_test.cpp process.cpp process_test.cpp
  records_test.cpp saving_test.cpp shell.cpp streams_test.cpp whole_digests_test.cpp
  ../support/disk_recorder.cpp
  LIBRARIES bloomery_cli_input nlohmann_json::nlohmann_json)
add_dependencies(cli_test bloomery_cli)

if(BLOOMERY_INTEROP)
  target_sources(cli_test PRIVATE formats_test.cpp)
  target_link_libraries(cli_test PRIVATE bloomery::interop)
  target_compile_definitions(cli_test PRIVATE BLOOMERY_TEST_INTEROP)
endif()
if(BLOOMERY_REDIS)
  target_sources(cli_test PRIVATE redis_orphans_test.cpp redis_refusals_test.cpp redis_test.cpp
    shared_dedup_test.cpp ../redis/servers.cpp)
  target_link_libraries(cli_test PRIVATE PkgConfig::bloomery_hiredis)
  target_compile_definitions(cli_test PRIVATE BLOOMERY_TEST_REDIS)
endif()

# The command as it is without Guava, Parquet and Redis.
set(filters ${PROJECT_SOURCE_DIR}/src/cli/filters)
add_executable(bare_command ${filters}/without_interop.cpp ${filters}/without_redis.cpp)
target_link_libraries(bare_command PRIVATE bloomery_cli_common)
set_target_properties(bare_command PROPERTIES UNITY_BUILD OFF)
bloomery_warnings(bare_command)
add_dependencies(cli_test bare_command)
target_sources(cli_test PRIVATE dropped_lines_test.cpp)
target_compile_definitions(cli_test PRIVATE BLOOMERY_BARE_COMMAND="$<TARGET_FILE:bare_command>")

# The tests drive the command as it is installed, and so also check that it finds its libraries.
set(command $<TARGET_FILE:bloomery_cli>)
if(BLOOMERY_INSTALL)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  set(command ${prefix}/${CMAKE_INSTALL_BINDIR}/bloomery)
  add_test(NAME cli_install
    COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix} --config $<CONFIG>)
  set_tests_properties(cli_install PROPERTIES FIXTURES_SETUP installed_command)
  set_tests_properties(cli PROPERTIES FIXTURES_REQUIRED installed_command)
endif()
target_compile_definitions(cli_test PRIVATE BLOOMERY_COMMAND="${command}")
