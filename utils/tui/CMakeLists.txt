pkg_check_modules(CURSES REQUIRED ncursesw)
add_stage(tui view Threads::Threads ${CURSES_LINK_LIBRARIES})
target_include_directories(tui PRIVATE ${CURSES_INCLUDE_DIRS})
