pkg_check_modules(EXPORT_LIBRARIES REQUIRED IMPORTED_TARGET libxxhash zlib)
add_stage(export view PkgConfig::EXPORT_LIBRARIES)
