pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
add_stage(trace binary filter base PkgConfig::ZSTD PkgConfig::XXHASH)
file(GLOB parts CONFIGURE_DEPENDS */*.c)
target_sources(trace PRIVATE ${parts})
# Paired loads of fields that were just stored one by one stall the hot loops.
target_compile_options(trace PRIVATE -fno-tree-slp-vectorize)
