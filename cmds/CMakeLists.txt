file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tracer ${sources})
# Rows of option tables leave their last fields out.
target_compile_options(tracer PRIVATE -Wno-missing-field-initializers)
target_link_libraries(tracer PRIVATE base)
