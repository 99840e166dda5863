add_stage(view analysis)
