pkg_check_modules(BINARY_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libxxhash zlib)
find_library(LIBIBERTY iberty REQUIRED)
add_stage(binary base machine_elf PkgConfig::BINARY_LIBRARIES ${LIBIBERTY})
