pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
add_stage(trace program m PkgConfig::ZSTD)
# Paired loads of fields that were just stored one by one stall the hot loops.
target_compile_options(trace PRIVATE -fno-tree-slp-vectorize)
