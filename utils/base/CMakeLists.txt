add_stage(base Threads::Threads)
