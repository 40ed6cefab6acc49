# How the project's own targets are compiled. Nothing here reaches a user's targets.

# A unity build, which test/run.sh asks for, compiles all of a target's sources as one, less those
# with options of their own. So the private names of one target's files have to differ.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(APPLE)
  set(bloomery_origin @loader_path)
else()
  set(bloomery_origin $ORIGIN)
endif()

function(bloomery_warnings target)
  if(NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
    -Wnon-virtual-dtor -Wimplicit-fallthrough $<$<BOOL:${BLOOMERY_WERROR}>:-Werror>)
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC takes a source that another includes for a header.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
endfunction()

# Whatever flags the user's project has, sizing must choose one geometry on every CPU and notice NaN.
# Fused multiply-adds round differently too. In the other order, Clang warns about the two flags.
function(bloomery_exact_arithmetic target)
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-fast-math)
endfunction()

# Compiles the given sources of a library at -O3 in every build type but Debug.
function(bloomery_hot_loops)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
endfunction()

# Adds the library bloomery::<name>. A static one can still be linked into a user's shared library.
function(bloomery_library target name)
  add_library(${target} ${ARGN})
  add_library(bloomery::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "${bloomery_origin}")
  if(BUILD_SHARED_LIBS)  # Whatever the user's project hides, our templates call into this library.
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON)
  else()  # A user's shared library then does not export ours.
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  endif()
  # A library is fast in every build type but Debug. Outside its hot loops, -O3 would only make it
  # larger and slower to compile.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
  bloomery_exact_arithmetic(${target})
  bloomery_warnings(${target})
  if(BLOOMERY_INSTALL)
    # Each has its own export, so that a user of the core needs none of the others' dependencies.
    install(TARGETS ${target} EXPORT bloomery-${name})
    install(EXPORT bloomery-${name} NAMESPACE bloomery:: FILE bloomery-${name}-targets.cmake
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/bloomery)
  endif()
endfunction()
