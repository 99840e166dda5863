file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tracer ${sources})
# Rows of option tables leave their last fields out.
target_compile_options(tracer PRIVATE -Wno-missing-field-initializers)
target_link_libraries(tracer PRIVATE all_stages)
# Relocating capstone's tables would take a fifth of a short recording's time.
target_link_options(tracer PRIVATE -no-pie)

add_custom_command(TARGET tracer POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -DTRACER=$<TARGET_FILE:tracer> -DSHARE=${PROJECT_BINARY_DIR}/share
          "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/write_manual.cmake)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
