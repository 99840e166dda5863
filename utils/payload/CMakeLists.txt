add_stage(payload base m)
