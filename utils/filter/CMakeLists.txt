add_stage(filter base)
