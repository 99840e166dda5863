add_stage(record target plan trace values filter binary base)
# Paired loads of fields that were just stored one by one stall the hot loop.
target_compile_options(record PRIVATE -fno-tree-slp-vectorize)
