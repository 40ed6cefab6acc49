# The program that gdb runs. It has debug information in any build type, and the libraries that it
# links need none.
add_executable(gdb_subject subject.cpp)
target_link_libraries(gdb_subject PRIVATE bloomery::bloomery)
target_include_directories(gdb_subject PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_compile_options(gdb_subject PRIVATE -O0 -g)
bloomery_warnings(gdb_subject)

bloomery_test(gdb UNOPTIMIZED gdb_test.cpp)
add_dependencies(gdb_test gdb_subject bloomery_gdb)

if(BLOOMERY_INTEROP)
  target_link_libraries(gdb_subject PRIVATE bloomery::interop)
  target_compile_definitions(gdb_subject PRIVATE BLOOMERY_TEST_INTEROP)
endif()
if(BLOOMERY_REDIS)
  target_link_libraries(gdb_subject PRIVATE bloomery::redis)
  target_compile_definitions(gdb_subject PRIVATE BLOOMERY_TEST_REDIS)
  target_sources(gdb_test PRIVATE ../redis/servers.cpp)
  target_link_libraries(gdb_test PRIVATE bloomery::redis PkgConfig::bloomery_hiredis)
  target_compile_definitions(gdb_test PRIVATE BLOOMERY_TEST_REDIS)
endif()

# The test loads the printer as it is installed.
set(folder ${PROJECT_BINARY_DIR}/src/gdb)
if(BLOOMERY_INSTALL)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  set(folder ${prefix}/${CMAKE_INSTALL_DATADIR}/bloomery/gdb)
  add_test(NAME gdb_install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}
    --component gdb --prefix ${prefix} --config $<CONFIG>)
  set_tests_properties(gdb_install PROPERTIES FIXTURES_SETUP installed_printer)
  set_tests_properties(gdb PROPERTIES FIXTURES_REQUIRED installed_printer)
endif()
target_compile_definitions(gdb_test PRIVATE BLOOMERY_GDB_PRINTER="${folder}/printer.py"
  BLOOMERY_GDB_SUBJECT="$<TARGET_FILE:gdb_subject>")
