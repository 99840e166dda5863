add_stage(target plan process binary base)
