# bloomery_example(NAME OUTPUT): builds NAME.cpp, and tests that what it prints matches OUTPUT.
function(bloomery_example name output)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE bloomery::bloomery)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  bloomery_warnings(${name})
  if(output)
    bloomery_example_run(${name} "${output}" ${name})
  endif()
endfunction()

function(bloomery_example_run test output)
  add_test(NAME example_${test} COMMAND ${ARGN})
  set_tests_properties(example_${test} PROPERTIES
    PASS_REGULAR_EXPRESSION "${output}" FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
endfunction()

bloomery_example(word_list "No false negative, and every rate is on target")
bloomery_example(first_look "^0 1\n$")
bloomery_example(tutorial "bytes, 8 probes\ntwice as full: 0.03")
bloomery_example(blocklist
  "good links blocked: [1-9][0-9]?, after complaints: 0\ndelisted links blocked: [0-9]\nlisted links blocked: 40000\n")
bloomery_example(exact_bitmap "536870912 bytes.*\nat 0.01 the bitmap is smaller from 447 million")
bloomery_example(own_key "^north: 1 0 1\n$")
bloomery_example(own_policy "^1 0\n$")
bloomery_example(tenants
  "^airline has outgrown its counting filter: 1[23].*overfull\nairline errs at most 0[.]0[34].*bakery\n  scalable-counting filter: 5 keys.*compact filter: 1 key,[^\n]* [12]?[0-9][0-9] bytes\n0 sessions were lost\n$")
bloomery_example(crawler "")

find_package(SQLite3 3.35)
if(SQLite3_FOUND)
  bloomery_example(sqlite_guard "")
  target_link_libraries(sqlite_guard PRIVATE SQLite::SQLite3)
  bloomery_example_run(sqlite_guard " 1000 found, 9[89][0-9][0-9][0-9] queries saved"
    sh -c [[rm -rf users && "$0" users 2000]] $<TARGET_FILE:sqlite_guard>)
  add_test(NAME example_sqlite_guard_killed
    COMMAND ${PROJECT_SOURCE_DIR}/test/crash/kill_guard.sh $<TARGET_FILE:sqlite_guard>)
endif()

find_path(BLOOMERY_LEVELDB_INCLUDE_DIR leveldb/filter_policy.h)
find_library(BLOOMERY_LEVELDB_LIBRARY leveldb)
if(BLOOMERY_LEVELDB_INCLUDE_DIR AND BLOOMERY_LEVELDB_LIBRARY)
  bloomery_example(leveldb_policy "")
  target_include_directories(leveldb_policy SYSTEM PRIVATE ${BLOOMERY_LEVELDB_INCLUDE_DIR})
  target_link_libraries(leveldb_policy PRIVATE ${BLOOMERY_LEVELDB_LIBRARY})
  # Each row is printed once every key has had the right answer.
  bloomery_example_run(leveldb_policy "Static . 64 KiB . [0-9]+ . [78][.][0-9] . 0[.][5-9]"
    sh -c [[rm -rf level && "$0" level 20000]] $<TARGET_FILE:leveldb_policy>)
endif()

# The second run finds nothing new, and the third only what lies further on.
bloomery_example_run(crawler "^queued 200[0-9][0-9] new links\nqueued 0 new links\nqueued 100[0-9][0-9] new"
  sh -c [[rm -f seen && "$0" seen 20000 && "$0" seen 20000 && "$0" seen 30000]] $<TARGET_FILE:crawler>)
bloomery_example_run(word_list_as_windows_saves_it "^2 keys.*No false negative"
  sh -c [[printf '\357\273\277a\r\n\r\nb\r\na\nb' > words && "$0" words]] $<TARGET_FILE:word_list>)
bloomery_example_run(word_list_in_utf16 "utf16, line 1: a NUL byte"
  sh -c [[printf '\377\376a\000' > utf16 && "$0" utf16]] $<TARGET_FILE:word_list>)
