bloomery_benchmark(cli cli_bench.cpp ${PROJECT_SOURCE_DIR}/test/cli/process.cpp)
target_compile_definitions(cli_bench PRIVATE BLOOMERY_COMMAND="$<TARGET_FILE:bloomery_cli>")
add_dependencies(cli_bench bloomery_cli)
