# A user's project. CI copies it out of the checkout, and builds it against an installed package
# or, given BLOOMERY_GIT, through FetchContent.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(BLOOMERY_GIT)
  include(FetchContent)
  FetchContent_Declare(bloomery GIT_REPOSITORY ${BLOOMERY_GIT} GIT_TAG ${BLOOMERY_COMMIT})
  FetchContent_MakeAvailable(bloomery)
  get_target_property(forced bloomery::bloomery INTERFACE_COMPILE_OPTIONS)
  if(forced OR CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS OR TARGET bloomery_cli OR TARGET test_support)
    message(FATAL_ERROR "Bloomery brought flags, tools or tests into its user's project")
  endif()
else()
  find_package(bloomery 1.0 REQUIRED COMPONENTS interop redis)
  add_executable(interop interop.cpp)
  target_link_libraries(interop PRIVATE bloomery::interop)
  add_executable(shared_filter shared_filter.cpp)
  target_link_libraries(shared_filter PRIVATE bloomery::redis)
endif()

add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE bloomery::bloomery)
