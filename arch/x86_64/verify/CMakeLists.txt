add_stage(verify binary base)
