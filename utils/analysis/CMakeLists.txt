add_stage(analysis trace filter base binary m)
