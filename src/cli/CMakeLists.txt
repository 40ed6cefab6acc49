# Builds the `bloomery` command, and generates its man page and bash completion.
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(BLOOMERY_ZSTD_LIBRARY zstd REQUIRED)
find_library(BLOOMERY_UTF8PROC_LIBRARY utf8proc REQUIRED)

# The input parsers are a library, so that tests and fuzzers can feed them from memory.
file(GLOB sources CONFIGURE_DEPENDS input/*.cpp)
add_library(bloomery_cli_input STATIC ${sources})
target_include_directories(bloomery_cli_input INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bloomery_cli_input PUBLIC bloomery::bloomery
  PRIVATE simdjson::simdjson ZLIB::ZLIB ${BLOOMERY_ZSTD_LIBRARY} ${BLOOMERY_UTF8PROC_LIBRARY})
bloomery_warnings(bloomery_cli_input)
bloomery_exact_arithmetic(bloomery_cli_input)

# The rest of the command, except its optional Guava, Parquet and Redis support and the stubs that
# replace those. The tests link this library with the stubs too.
file(GLOB sources CONFIGURE_DEPENDS
  *.cpp command_line/*.cpp commands/*.cpp filters/*.cpp system/*.cpp terminal/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(foreign_filter|redis_filter|without_[a-z]+)\\.cpp$")
add_library(bloomery_cli_common OBJECT ${sources})
target_link_libraries(bloomery_cli_common
  PUBLIC bloomery_cli_input PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(bloomery_cli_common PRIVATE BLOOMERY_CLI_VERSION="${PROJECT_VERSION}")
bloomery_warnings(bloomery_cli_common)
bloomery_exact_arithmetic(bloomery_cli_common)
# CLI11 and nlohmann::json are slow to optimize, and the sources that include them are not hot.
set_source_files_properties(command_line/manuals.cpp command_line/parser.cpp commands/info.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

add_executable(bloomery_cli)
target_link_libraries(bloomery_cli PRIVATE bloomery_cli_common)
bloomery_warnings(bloomery_cli)
if(BLOOMERY_INTEROP)
  target_sources(bloomery_cli PRIVATE filters/foreign_filter.cpp)
  target_link_libraries(bloomery_cli PRIVATE bloomery::interop)
else()
  target_sources(bloomery_cli PRIVATE filters/without_interop.cpp)
endif()
if(BLOOMERY_REDIS)
  target_sources(bloomery_cli PRIVATE filters/redis_filter.cpp)
  target_link_libraries(bloomery_cli PRIVATE bloomery::redis)
else()
  target_sources(bloomery_cli PRIVATE filters/without_redis.cpp)
endif()

# A relative RPATH lets the installed command find shared libraries under any prefix.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(bloomery_cli PROPERTIES
  OUTPUT_NAME bloomery INSTALL_RPATH "${bloomery_origin}/${libraries}")
if(BLOOMERY_INSTALL)
  install(TARGETS bloomery_cli)
endif()

# The command prints its own man page and completion, so it has to run on the build machine.
if(BLOOMERY_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET bloomery_cli POST_BUILD
    COMMAND bloomery_cli help --man > bloomery.1
    COMMAND bloomery_cli help --bash > bloomery.bash
    BYPRODUCTS bloomery.1 bloomery.bash)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bloomery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bloomery.bash RENAME bloomery
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
