add_stage(values abi binary filter payload)
