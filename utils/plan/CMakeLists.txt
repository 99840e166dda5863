add_stage(plan patch values filter binary base)
