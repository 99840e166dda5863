add_stage(html view)

file(GLOB page CONFIGURE_DEPENDS page/*)
set_source_files_properties(page_files.S PROPERTIES OBJECT_DEPENDS "${page}")
