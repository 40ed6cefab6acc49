bloomery_benchmark(filters
  main.cpp limit.cpp textbook.cpp against_boost.cpp against_textbook.cpp compact.cpp
  construction.cpp erased.cpp patterns.cpp prefetch.cpp threads_and_sweeps.cpp)

# contenders(BUILD SOURCES FLAGS...) compiles the sources once more, as one of `bench::build`.
function(contenders build sources)
  add_library(bench_${build} OBJECT ${sources})
  target_link_libraries(bench_${build} PRIVATE bloomery::bloomery)
  target_compile_definitions(bench_${build} PRIVATE BENCH_BUILD=build::${build})
  target_compile_options(bench_${build} PRIVATE ${ARGN})
  set_target_properties(bench_${build} PROPERTIES UNITY_BUILD OFF)
  bloomery_warnings(bench_${build})
  target_link_libraries(filters_bench PRIVATE bench_${build})
endfunction()

contenders(plain "ours.cpp;peer.cpp" -O2)
contenders(native "ours.cpp;peer.cpp" -O3 -march=native)
contenders(avx2 peer.cpp -O3 $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v3>)
