add_stage(analysis trace filter payload base binary m)
# Paired loads of fields that the reader has just stored one by one stall the visitors.
target_compile_options(analysis PRIVATE -fno-tree-slp-vectorize)
