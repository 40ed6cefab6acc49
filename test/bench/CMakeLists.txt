find_package(benchmark REQUIRED)

add_library(bench_harness OBJECT harness.cpp)
target_link_libraries(bench_harness PUBLIC bloomery::bloomery benchmark::benchmark)
target_include_directories(bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/test)
bloomery_warnings(bench_harness)

# bloomery_benchmark(NAME SOURCES... [LIBRARIES ...]) adds the program NAME_bench, at plain -O2.
function(bloomery_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name}_bench ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_bench PRIVATE bench_harness ${arg_LIBRARIES})
  target_compile_options(${name}_bench PRIVATE -O2)
  set_target_properties(${name}_bench PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bench)
  bloomery_warnings(${name}_bench)
endfunction()

foreach(program accuracy large)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE bench_harness)
  bloomery_warnings(${program})
endforeach()

add_subdirectory(filters)
if(BLOOMERY_INTEROP)
  add_subdirectory(interop)
endif()
if(BLOOMERY_REDIS)
  add_subdirectory(redis)
endif()
if(BLOOMERY_CLI)
  add_subdirectory(cli)
endif()
