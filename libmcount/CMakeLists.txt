# Freestanding and free of relocations, so that the recorder can also copy it into a process.
file(GLOB sources CONFIGURE_DEPENDS *.c ${ARCH_DIR}/agent/*.S)
add_library(mcount SHARED ${sources})
target_compile_options(mcount PRIVATE -O2 -fvisibility=hidden -ffreestanding -fno-stack-protector
  -mgeneral-regs-only -fno-sanitize=all -Wp,-U_FORTIFY_SOURCE ${AGENT_OPTIONS})
target_link_options(mcount PRIVATE -nostdlib -fno-sanitize=all
  LINKER:-z,defs LINKER:-z,initfirst LINKER:-Bsymbolic LINKER:-init,agent_preload)
add_custom_command(TARGET mcount POST_BUILD
  COMMAND ${CMAKE_COMMAND} -DREADELF=${CMAKE_READELF} -DLIBRARY=$<TARGET_FILE:mcount>
          -P ${CMAKE_CURRENT_SOURCE_DIR}/check_relocations.cmake)
