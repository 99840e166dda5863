add_stage(recording trace machine)
# Paired loads of fields that were just stored one by one stall the hot loop.
target_compile_options(recording PRIVATE -fno-tree-slp-vectorize)

add_executable(signal-witness process/witness/main.c)
target_link_libraries(signal-witness PRIVATE base)
