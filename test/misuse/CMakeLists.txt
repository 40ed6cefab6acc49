add_library(misuse_without_misuse OBJECT misuse.cpp)
target_link_libraries(misuse_without_misuse PRIVATE bloomery::bloomery)

function(bloomery_misuse macro reason)
  string(TOLOWER ${macro} name)
  add_test(NAME misuse_${name} COMMAND_EXPAND_LISTS
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${reason} ${CMAKE_CXX_COMPILER} -std=c++20
            ${ARGN} -fsyntax-only -D${macro} ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp
            "-I$<JOIN:$<TARGET_PROPERTY:misuse_without_misuse,INCLUDE_DIRECTORIES>,;-I>")
endfunction()

bloomery_misuse(ERASE_ON_BITS "compact_filter, counting_filter or")
bloomery_misuse(INSERT_ON_A_VIEW "A view is read-only")
bloomery_misuse(INSERT_ON_A_STATIC_FILTER "A static_filter never changes")
bloomery_misuse(BARE_VIEW_OF_A_TEMPORARY "must outlive the view")
bloomery_misuse(KEY_OF_ANOTHER_TYPE "The Given type is not")
bloomery_misuse(ATTACH_A_VIEW "cannot change: load or map it")
bloomery_misuse(OLD_STANDARD "compile with -std" -std=c++17)
bloomery_misuse(KEY_WITH_NO_HASH "this key type has no hash")
bloomery_misuse(CELL_OF_THREE_BITS "a cell must have 1, 2, 4")
bloomery_misuse(CHAIN_OF_WIDE_DIGESTS "use this layout in a basic_filter")
