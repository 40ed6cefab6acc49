find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS serialization)
find_package(Threads REQUIRED)

# xxHash is compiled in from its header, so users link nothing for it.
find_path(BLOOMERY_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
function(bloomery_use_xxhash target)
  target_include_directories(${target} SYSTEM PRIVATE ${BLOOMERY_XXHASH_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE XXH_INLINE_ALL)
endfunction()

# A kind's folder needs no mention here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     format/*.cpp kernel/*.cpp kinds/*.cpp os/*.cpp policy/*.cpp)
bloomery_library(bloomery bloomery ${sources})
# In a unity build, each folder of the core is one unit, and so are the two largest of `kinds`.
set_target_properties(bloomery PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  string(REGEX REPLACE "^(kinds/(any|compact)|[a-z]+)/.*" "\\1" folder ${path})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_features(bloomery PUBLIC cxx_std_20)
target_include_directories(bloomery PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(bloomery PUBLIC Boost::headers Boost::serialization Threads::Threads)
bloomery_use_xxhash(bloomery)
# Older Boosts derive from std::unary_function, which libc++ 15 dropped, unless told that it is gone.
if(Boost_VERSION VERSION_LESS 1.81 AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_definitions(bloomery PUBLIC BOOST_NO_CXX98_FUNCTION_BASE=)
  set(pc_definitions -DBOOST_NO_CXX98_FUNCTION_BASE= PARENT_SCOPE)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC cannot align Windows's stack for the vectors that it spills there (its bug 54412).
  target_compile_options(bloomery PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernel/*.cpp)
bloomery_hot_loops(${kernels} format/xxh3.cpp)
# To gather a few scalar stores into one vector takes more instructions than it saves.
set_source_files_properties(kinds/compact/calls.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

if(BLOOMERY_INTEROP)
  add_subdirectory(interop)
endif()
if(BLOOMERY_REDIS)
  add_subdirectory(redis)
endif()
if(BLOOMERY_CLI)
  add_subdirectory(cli)
endif()
add_subdirectory(gdb)
