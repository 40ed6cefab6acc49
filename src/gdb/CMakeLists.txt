# The gdb printer: its Python files, and layouts.json, which is taken from the object file of
# layouts.cpp. Nothing is run to make that file, so a cross build has it too.
add_library(bloomery_gdb_layouts OBJECT EXCLUDE_FROM_ALL layouts.cpp)
target_link_libraries(bloomery_gdb_layouts PRIVATE bloomery::bloomery)
if(BLOOMERY_REDIS)
  target_link_libraries(bloomery_gdb_layouts PRIVATE PkgConfig::bloomery_hiredis)
  target_compile_definitions(bloomery_gdb_layouts PRIVATE BLOOMERY_WITH_REDIS)
endif()
bloomery_warnings(bloomery_gdb_layouts)
# The source names private members. With link-time optimization, its text would be in bytecode.
target_compile_options(bloomery_gdb_layouts PRIVATE -fno-access-control -Wno-invalid-offsetof
  -O0 -g0 -fno-lto $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fconstexpr-steps=20000000>)
set_target_properties(bloomery_gdb_layouts PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

# The build folder gets a whole copy, for a project that does not install the library.
set(folder ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bloomery_gdb/*.py)
foreach(file printer.py ${modules})
  configure_file(${file} ${file} COPYONLY)
endforeach()
set(layouts ${folder}/bloomery_gdb/layouts.json)
add_custom_command(OUTPUT ${layouts} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOBJECT=$<TARGET_OBJECTS:bloomery_gdb_layouts> -DOUTPUT=${layouts}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_layouts.cmake
  DEPENDS bloomery_gdb_layouts $<TARGET_OBJECTS:bloomery_gdb_layouts> extract_layouts.cmake)

if(BLOOMERY_INSTALL)
  add_custom_target(bloomery_gdb ALL DEPENDS ${layouts})
  set(destination ${CMAKE_INSTALL_DATADIR}/bloomery/gdb)
  install(FILES printer.py DESTINATION ${destination} COMPONENT gdb)
  install(FILES ${modules} ${layouts} DESTINATION ${destination}/bloomery_gdb COMPONENT gdb)
else()
  add_custom_target(bloomery_gdb DEPENDS ${layouts})
endif()
