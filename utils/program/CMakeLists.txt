pkg_check_modules(BINARY_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libxxhash zlib)
add_stage(program base machine PkgConfig::BINARY_LIBRARIES)

# Only the demangler is taken from libiberty: the rest has its own xmalloc, which would rival ours.
find_library(LIBIBERTY libiberty.a REQUIRED)
add_custom_command(OUTPUT cp-demangle.o DEPENDS ${LIBIBERTY}
  COMMAND ${CMAKE_AR} x ${LIBIBERTY} cp-demangle.o)
target_sources(program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cp-demangle.o)
