bloomery_benchmark(filters
  main.cpp against_boost.cpp against_textbook.cpp compact.cpp erased.cpp threads_and_sweeps.cpp
  ours.cpp limit.cpp textbook.cpp ours_native.cpp peer.cpp)
set_source_files_properties(ours_native.cpp peer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
