add_stage(abi payload)
