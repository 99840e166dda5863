/* Looks at those of the program's own system calls that bear on tracing, before they are made. */
#include <sys/prctl.h>

#include "libmcount/hooks.h"
#include "libmcount/read.h"
#include "libmcount/signal_triggers.h"
#include "utils/protocol/seccomp_filter.h"

/* The kernel will refuse a filter that cannot be read. */
static call_set calls_forbidden_by_program(uint64_t address)
{
	struct sock_fprog program;
	uint8_t byte = 0;

	if (!read_call_argument(&program, address, sizeof(program)))
		return 0;

	uint64_t start = (uintptr_t)program.filter;
	uint64_t end = start + program.len * sizeof(struct sock_filter);

	for (uint64_t page = ALIGN_DOWN(start, SMALLEST_PAGE); page < end; page += SMALLEST_PAGE)
		if (!read_call_argument(&byte, MAX(page, start), 1))
			return 0;
	return calls_forbidden_by(program.filter, program.len);
}

/* Reading the clock is about to be fatal, in this thread and in those that it starts. */
static void give_up_the_clock(void)
{
	tell_recorder(NEWS_CLOCK_FORBIDDEN);
	agent.stopped = true;
	leave_fast_path();
}

/* Libraries ask what the kernel supports with a null filter, or with flags that it refuses. */
static void before_seccomp(uint64_t operation, uint64_t flags, uint64_t program)
{
	if (operation == SECCOMP_SET_MODE_STRICT && !flags && !program) {
		give_up_the_clock();
		forbid_calls(ALL_CALLS, false);
	} else if (operation == SECCOMP_SET_MODE_FILTER && program) {
		remember_identity();
		forbid_calls(calls_forbidden_by_program(program),
			     flags & SECCOMP_FILTER_FLAG_TSYNC);
		if (agent.settings.clock_needs_call &&
		    (agent.forbidden_calls & CALL_BIT(CALL_READ_CLOCK)))
			give_up_the_clock();
	}
}

static void before_prctl(uint32_t option, uint64_t first, uint64_t second)
{
	if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_STRICT)
		before_seccomp(SECCOMP_SET_MODE_STRICT, 0, 0);
	else if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_FILTER)
		before_seccomp(SECCOMP_SET_MODE_FILTER, 0, second);
	else if (option == COUNTER_PRCTL && (uint32_t)first == COUNTER_PRCTL_FORBIDS)
		give_up_the_clock();
}

static void before_mprotect(uint64_t start, uint64_t size, uint64_t protection)
{
	if (!(protection & PROT_READ))
		note_unreadable(start, size);
}

/* True if the program's own memory has been locked, so that the call would only add ours. */
static bool lock_in_its_stead(uint32_t flags)
{
	return (flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) &&
	       !agent.settings.is_attached && ask_recorder(REQUEST_LOCK_MEMORY, flags);
}

/* `words` are the number and three arguments. They may be changed into a call that does nothing. */
static void before_system_call(uint64_t *const words[4])
{
	uint32_t number = (uint32_t)*words[0];

	if (number == SYS_seccomp) {
		before_seccomp((uint32_t)*words[1], (uint32_t)*words[2], *words[3]);
	} else if (number == SYS_prctl) {
		before_prctl((uint32_t)*words[1], *words[2], *words[3]);
	} else if (number == SYS_mprotect) {
		before_mprotect(*words[1], *words[2], *words[3]);
	} else if (number == SYS_mlockall && lock_in_its_stead((uint32_t)*words[1])) {
		*words[0] = SYS_munlock;
		*words[1] = *words[2] = 0;
	}
}

/* True if the agent has done the function's work. */
static bool stand_in_for(enum hook hook, struct registers *registers)
{
	uint64_t none = 0;
	uint32_t first = (uint32_t)c_argument(registers, 0);
	uint64_t second = c_argument(registers, 1);

	if (hook == HOOK_LOCK_ALL)
		return lock_in_its_stead(first);
	if (hook == HOOK_GET_LIMIT)
		return first == RLIMIT_AS && limit_address_space(&none, second);
	if (hook == HOOK_SET_LIMIT)
		return first == RLIMIT_AS &&
		       limit_address_space(&registers->general[c_argument_register(1)], 0);
	return (uint32_t)second == RLIMIT_AS && (!first || first == own_pid()) &&
	       limit_address_space(&registers->general[c_argument_register(2)],
				   c_argument(registers, 3));
}

static uint64_t *word_of_call(enum hook hook, struct registers *registers, size_t index)
{
	if (hook == HOOK_SYSTEM_CALL)
		return &registers->general[c_argument_register(index)];
	if (hook == HOOK_GO_SYSTEM_CALL && !GC_SYSTEM_CALL_USES_STACK)
		return &registers->general[gc_argument_register(index)];
	return pointer_to(gc_stack_argument(registers, index * sizeof(uint64_t)));
}

bool run_system_hook(enum hook hook, struct registers *registers)
{
	if (hook == HOOK_PRCTL) {
		before_prctl((uint32_t)c_argument(registers, 0), c_argument(registers, 1),
			     c_argument(registers, 2));
	} else if (hook == HOOK_PROTECT) {
		before_mprotect(c_argument(registers, 0), c_argument(registers, 1),
				c_argument(registers, 2));
	} else if (hook == HOOK_SIGNAL_ACTION) {
		before_sigaction(registers);
	} else if (hook == HOOK_GO_LISTEN || hook == HOOK_GO_STOP_LISTENING) {
		note_go_listener((uint32_t)go_argument(registers, 0, 0), hook == HOOK_GO_LISTEN);
	} else if (hook >= HOOK_SYSTEM_CALL) {
		uint64_t *words[4];

		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = word_of_call(hook, registers, i);
		before_system_call(words);
	} else if (stand_in_for(hook, registers)) {
		set_c_result(registers, 0);
		return true;
	}
	return false;
}
