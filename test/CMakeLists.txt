find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS unit_test_framework serialization)

add_library(test_support OBJECT support/main.cpp)
target_link_libraries(test_support PUBLIC bloomery::bloomery Boost::unit_test_framework)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
bloomery_warnings(test_support)

# Compiling is most of the tests' time. So they are built at -O1 or -O0, with their assertions, and
# the headers that all of them read are precompiled for each level.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(level O0 O1)
  add_library(test_headers_${level} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(test_headers_${level} PUBLIC test_support)
  # hiredis's flags define the second, and GCC ignores a header precompiled without it.
  target_compile_options(test_headers_${level} PUBLIC -UNDEBUG -D_FILE_OFFSET_BITS=64)
  target_precompile_headers(test_headers_${level} PRIVATE
    <boost/test/unit_test.hpp> <bloomery/bloomery.hpp>)
  bloomery_warnings(test_headers_${level})
endforeach()
target_compile_options(test_headers_O0 PUBLIC -O0)
target_compile_options(test_headers_O1 PUBLIC $<$<NOT:$<CONFIG:Debug>>:-O1>)

# bloomery_test(NAME [UNOPTIMIZED] SOURCES... [LIBRARIES ...]) adds the program NAME_test and the
# test NAME. UNOPTIMIZED suits one that instantiates much and computes little.
# A program that cannot run here says why and exits with 77, which shows as skipped.
function(bloomery_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg UNOPTIMIZED "" LIBRARIES)
  set(headers test_headers_O1)
  if(arg_UNOPTIMIZED)
    set(headers test_headers_O0)
  endif()
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_test PRIVATE test_support ${headers} ${arg_LIBRARIES})
  target_precompile_headers(${name}_test REUSE_FROM ${headers})
  bloomery_warnings(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --log_level=message)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# bloomery_folder_test(NAME ...) is as bloomery_test, with every *_test.cpp of the folder NAME.
function(bloomery_folder_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*_test.cpp)
  bloomery_test(${name} ${sources} ${ARGN})
endfunction()

bloomery_folder_test(policy)
# What instantiates every variant is one program, so that a unity build does that once.
bloomery_folder_test(contract UNOPTIMIZED)
bloomery_folder_test(filter)
bloomery_folder_test(counters)
bloomery_folder_test(compact)
bloomery_folder_test(static support/heap.cpp)
bloomery_folder_test(own_kind UNOPTIMIZED)
bloomery_folder_test(allocator UNOPTIMIZED)
bloomery_folder_test(spellings UNOPTIMIZED)
bloomery_folder_test(key_identity UNOPTIMIZED)
if(BLOOMERY_INTEROP)
  target_link_libraries(spellings_test PRIVATE bloomery::interop)
  target_compile_definitions(spellings_test PRIVATE BLOOMERY_TEST_INTEROP)
endif()
if(BLOOMERY_REDIS)
  target_sources(spellings_test PRIVATE redis/servers.cpp)
  target_link_libraries(spellings_test PRIVATE bloomery::redis PkgConfig::bloomery_hiredis)
  target_compile_definitions(spellings_test PRIVATE BLOOMERY_TEST_REDIS)
endif()
bloomery_folder_test(concurrent)
bloomery_folder_test(io UNOPTIMIZED)
bloomery_folder_test(crash support/disk_recorder.cpp)
bloomery_folder_test(memory UNOPTIMIZED support/heap.cpp)

bloomery_folder_test(tree UNOPTIMIZED tree/declarations.cpp)
target_compile_definitions(tree_test PRIVATE BLOOMERY_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  BLOOMERY_PROJECT_VERSION="${PROJECT_VERSION}")
set_tests_properties(tree PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

bloomery_folder_test(golden UNOPTIMIZED)
target_compile_definitions(golden_test PRIVATE
  BLOOMERY_GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/golden")
add_executable(write_files EXCLUDE_FROM_ALL golden/write_files.cpp)
target_link_libraries(write_files PRIVATE bloomery::bloomery)
target_include_directories(write_files PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
bloomery_warnings(write_files)

# test/release/run.sh builds these as a user's project; here they are only for the linters.
if(BLOOMERY_INTEROP AND BLOOMERY_REDIS)
  add_library(release_user OBJECT EXCLUDE_FROM_ALL release/carry_on.cpp release/uuids.cpp
              release/write.cpp)
  target_link_libraries(release_user PRIVATE test_support)
  set_target_properties(release_user PROPERTIES UNITY_BUILD OFF)
endif()

add_subdirectory(gdb)
add_subdirectory(misuse)

bloomery_folder_test(kernel)
add_test(NAME kernel_forced COMMAND kernel_test --run_test=kernels/a_kernel_is_chosen_by_name)
set_tests_properties(kernel_forced PROPERTIES ENVIRONMENT BLOOMERY_KERNEL=portable)

if(BLOOMERY_INTEROP)
  add_subdirectory(interop)
endif()
if(BLOOMERY_REDIS)
  add_subdirectory(redis)
endif()
if(BLOOMERY_CLI)
  add_subdirectory(cli)
endif()
