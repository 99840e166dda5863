add_stage(analysis trace filter payload base binary m)
