pkg_check_modules(CURSES REQUIRED ncursesw)
add_stage(show trace ${CURSES_LINK_LIBRARIES})
target_include_directories(show PRIVATE ${CURSES_INCLUDE_DIRS})

# Paired loads of fields that the reader has just stored one by one stall the visitors.
file(GLOB visitors CONFIGURE_DEPENDS analysis/*.c)
set_source_files_properties(${visitors} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

file(GLOB page CONFIGURE_DEPENDS html/page/*)
set_source_files_properties(html/page_files.S PROPERTIES OBJECT_DEPENDS "${page}")
