bloomery_benchmark(guava guava.cpp LIBRARIES bloomery::interop)
target_compile_definitions(guava_bench PRIVATE
  BLOOMERY_JAVA_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/GuavaTimer.java")
