add_stage(machine_elf)
