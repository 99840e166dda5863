add_stage(record target plan trace values filter binary base)
