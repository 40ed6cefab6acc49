# A user's project. run.sh builds it against each release, whose source is then RELEASE_SOURCE, and
# against today's library, with the sources of all releases, oldest first, in EARLIER_SOURCES.
cmake_minimum_required(VERSION 3.25)
project(release_user CXX)

if(RELEASE_SOURCE)
  find_package(bloomery 1.0 REQUIRED COMPONENTS redis)
  add_executable(write write.cpp)
  target_include_directories(write PRIVATE ${RELEASE_SOURCE}/test)
  target_link_libraries(write PRIVATE bloomery::bloomery bloomery::redis)
  return()
endif()

find_package(bloomery 1.0 REQUIRED COMPONENTS interop redis)
find_package(Boost CONFIG REQUIRED COMPONENTS unit_test_framework)
find_package(SQLite3 REQUIRED)
link_libraries(bloomery::bloomery bloomery::interop bloomery::redis Boost::unit_test_framework
               SQLite::SQLite3 leveldb)

add_library(test_main OBJECT ../support/main.cpp)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_precompile_headers(headers PRIVATE <bloomery/bloomery.hpp>)
function(program name)
  add_executable(${name} ${ARGN})
  target_precompile_headers(${name} REUSE_FROM headers)
endfunction()

# Each release's examples go in a folder with its name, less those that a later one has unchanged.
list(REVERSE EARLIER_SOURCES)
foreach(source IN LISTS EARLIER_SOURCES)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME release)
  file(GLOB examples ${source}/docs/examples/*.cpp)
  foreach(example IN LISTS examples)
    cmake_path(GET example STEM name)
    file(SHA1 ${example} text)
    if(NOT text IN_LIST built)
      list(APPEND built ${text})
      program(${name}_${release} ${example})
      set_target_properties(${name}_${release} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${release})
    endif()
  endforeach()
endforeach()

# The latest release's manual points to a kind and to policies among its tests. Their helpers include
# inner headers, which no manual names, so those are given the public one.
list(GET EARLIER_SOURCES 0 latest)
foreach(helper checks clock files keys variants)
  file(READ ${latest}/test/support/${helper}.hpp text)
  string(REGEX REPLACE "\"bloomery/[a-z_/]+.hpp\"" "<bloomery/bloomery.hpp>" text "${text}")
  file(CONFIGURE OUTPUT support/${helper}.hpp CONTENT "${text}" @ONLY)
endforeach()
program(own_policies ${latest}/test/filter/own_policies_test.cpp $<TARGET_OBJECTS:test_main>)
program(carry_on carry_on.cpp $<TARGET_OBJECTS:test_main>)
target_include_directories(own_policies PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(carry_on PRIVATE ${latest}/test)
