# Writes the JSON text in OBJECT, the object file of layouts.cpp, to the file OUTPUT.
file(STRINGS "${OBJECT}" layouts REGEX "BLOOMERY_LAYOUTS{" LIMIT_COUNT 1)
if(NOT layouts MATCHES "BLOOMERY_LAYOUTS({.*})")
  message(FATAL_ERROR "${OBJECT} does not hold the layouts for the gdb printer")
endif()
file(WRITE "${OUTPUT}" "${CMAKE_MATCH_1}\n")
