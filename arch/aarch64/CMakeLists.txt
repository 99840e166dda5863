# It does the machine's part of those two stages' work, and so they use each other.
add_stage(machine program recording)

# The agent has no libgcc. gc's handler of signals finds g in x28, whatever it has interrupted.
set(AGENT_OPTIONS -mno-outline-atomics -ffixed-x28 PARENT_SCOPE)
