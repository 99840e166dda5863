pkg_check_modules(CAPSTONE REQUIRED capstone)
# Statically where possible: relocating the shared library's tables takes milliseconds at each start.
find_library(CAPSTONE_LIBRARY NAMES libcapstone.a capstone HINTS ${CAPSTONE_LIBRARY_DIRS} REQUIRED)
add_stage(patch binary base ${CAPSTONE_LIBRARY})
target_include_directories(patch SYSTEM PUBLIC ${CAPSTONE_INCLUDE_DIRS})
