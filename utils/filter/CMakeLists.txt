add_stage(filter base binary)
