find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS unit_test_framework serialization)

add_library(test_support OBJECT support/main.cpp)
target_link_libraries(test_support PUBLIC bloomery::bloomery Boost::unit_test_framework)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
bloomery_warnings(test_support)

# bloomery_test(NAME SOURCES... [LIBRARIES ...]) adds the program NAME_test and the test NAME.
# A program that cannot run here says why and exits with 77, which shows as skipped.
function(bloomery_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_test PRIVATE test_support ${arg_LIBRARIES})
  # Tests compile in half the time at -O1, and keep their assertions.
  target_compile_options(${name}_test PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1> -UNDEBUG)
  bloomery_warnings(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --log_level=message)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

if(BLOOMERY_INTEROP)
  add_subdirectory(interop)
endif()
if(BLOOMERY_REDIS)
  add_subdirectory(redis)
endif()
if(BLOOMERY_CLI)
  add_subdirectory(cli)
endif()
