add_stage(process base)
