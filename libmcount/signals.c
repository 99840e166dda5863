/* Keeps Go's runtime from seeing a program counter that only the patches brought about. */
#include "libmcount/hooks.h"
#include "libmcount/signal_triggers.h"

static bool fix(enum fixup_kind kind, uint64_t *pc)
{
	/* The recorder writes the count after the regions, in a system call of its own. */
	uint32_t count = __atomic_load_n(&agent.settings.region_count, __ATOMIC_ACQUIRE);

	for (uint32_t i = 0; i < count; i++) {
		const struct agent_region *region = &agent.settings.regions[i];

		if (apply_fixup(pointer_to(region->address + region->fixups), region->fixup_count,
				region->address, kind, pc))
			return true;
	}
	return false;
}

bool on_signal(const struct registers *registers)
{
	int number = (int)c_argument(registers, 0);
	const siginfo_t *info = pointer_to(c_argument(registers, 1));
	ucontext_t *context = pointer_to(c_argument(registers, 2));

	/* A C handler that forwards a signal may leave these out. */
	if (!info || !context)
		return false;

	uint64_t *pc = context_pc(context);
	bool is_fault =
		(number == SIGSEGV || number == SIGBUS || number == SIGFPE) && info->si_code > 0;

	if (is_fault && *pc >= (uintptr_t)guarded_copy && *pc < (uintptr_t)guarded_copy_failed) {
		*pc = (uintptr_t)guarded_copy_failed;
		return true;
	}
	if (is_fault && fix(FIXUP_CAPTURE, pc))
		return true;
	fix(is_fault ? FIXUP_FAULT : FIXUP_ISLAND, pc);
	return take_go_trigger(number, info);
}

/* A goroutine that was preempted before an attach may be about to resume inside a patch. */
void on_preempt_return(const struct registers *registers)
{
	fix(FIXUP_INSIDE, return_slot_of_frame(frame_pointer(registers)));
}
