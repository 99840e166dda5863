# It does the machine's part of those two stages' work, and so they use each other.
add_stage(machine program recording)

pkg_check_modules(CAPSTONE REQUIRED capstone)
# Statically where possible: relocating the shared library's tables takes milliseconds at each start.
find_library(CAPSTONE_LIBRARY NAMES libcapstone.a capstone HINTS ${CAPSTONE_LIBRARY_DIRS} REQUIRED)
if(CAPSTONE_LIBRARY MATCHES "\\.a$")
  # The archive exports its internals too, under plain names such as decode. Keep only its API.
  add_custom_command(OUTPUT capstone.o DEPENDS ${CAPSTONE_LIBRARY} VERBATIM
    COMMAND ${CMAKE_LINKER} -r --whole-archive ${CAPSTONE_LIBRARY} -o capstone.o
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=cs_* capstone.o)
  target_sources(machine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/capstone.o)
else()
  target_link_libraries(machine PUBLIC ${CAPSTONE_LIBRARY})
endif()
target_include_directories(machine SYSTEM PUBLIC ${CAPSTONE_INCLUDE_DIRS})
