/* Random seccomp filters get the same verdicts from our interpreter as from the kernel. */
#include "utils/protocol/seccomp_filter.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/check.h"

#define STEPS 24
#define PROLOGUE (3 + BPF_MEMWORDS)
#define REFUSED (SECCOMP_RET_ERRNO | EDOM)

/* A harmless call, with arguments that it ignores. */
static struct own_call_form random_form(void)
{
	struct own_call_form form = { .number = SYS_getppid };

	for (size_t i = 0; i < SYSCALL_WORDS - 1; i++)
		form.arguments[i] = (int32_t)random_below(9) - 1;
	return form;
}

static struct sock_filter random_step(size_t steps_after)
{
	static const uint16_t operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND,
					       BPF_OR,	BPF_XOR, BPF_LSH, BPF_RSH };
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	static const uint16_t others[] = {
		BPF_LD | BPF_IMM, BPF_LDX | BPF_IMM, BPF_LD | BPF_MEM,	 BPF_LDX | BPF_MEM,
		BPF_ST,		  BPF_STX,	     BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA,
		BPF_LD | BPF_LEN, BPF_ALU | BPF_NEG, BPF_ALU | BPF_DIV
	};
	uint16_t source = random_below(2) ? BPF_X : BPF_K;
	struct sock_filter step = { .k = 1 + (uint32_t)random_below(7) };
	uint64_t kind = random_below(9);

	if (kind < 2) {
		step.code = BPF_LD | BPF_W | BPF_ABS;
		step.k = (uint32_t)random_below(14) * 4;
		step.k += step.k >= offsetof(struct seccomp_data, instruction_pointer) ? 8 : 0;
	} else if (kind < 4) {
		step.code = BPF_ALU | operations[random_below(COUNT_OF(operations))] | source;
	} else if (kind < 6) {
		step.code = BPF_JMP | tests[random_below(COUNT_OF(tests))] | source;
		step.jt = (uint8_t)random_below(steps_after);
		step.jf = (uint8_t)random_below(MIN(steps_after, 2));
	} else {
		step.code = others[random_below(COUNT_OF(others))];
	}
	return step;
}

static void make_filter(struct sock_filter *steps)
{
	steps[0] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0);
	steps[1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0);
	steps[2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	/* The kernel refuses a filter that may read a word which it has not written. */
	for (uint32_t i = 0; i < BPF_MEMWORDS; i++)
		steps[3 + i] = (struct sock_filter)BPF_STMT(BPF_ST, i);
	for (size_t i = 0; i < STEPS; i++)
		steps[PROLOGUE + i] = random_step(STEPS - i);
	steps += PROLOGUE + STEPS;
	steps[0] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1U << random_below(3),
						1, 0);
	steps[1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	steps[2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, REFUSED);
}

static bool kernel_allows(const struct sock_fprog *filter, const struct own_call_form *form)
{
	const int32_t *a = form->arguments;
	int status = 0;

	if (fork() == 0) {
		if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
		    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter))
			_exit(2);
		_exit(syscall(form->number, (long)a[0], (long)a[1], (long)a[2], (long)a[3],
			      (long)a[4], (long)a[5]) < 0);
	}
	wait(&status);
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) < 2);
	return WEXITSTATUS(status) == 0;
}

static void test_agrees_with_the_kernel(void)
{
	struct sock_filter steps[PROLOGUE + STEPS + 3];
	const struct sock_fprog filter = { COUNT_OF(steps), steps };
	size_t allowed = 0;

	for (int i = 0; i < 500; i++) {
		struct own_call_form form = random_form();

		make_filter(steps);

		bool is_allowed = filter_allows(steps, filter.len, &form);

		CHECK(is_allowed == kernel_allows(&filter, &form));
		allowed += is_allowed;
	}
	CHECK(allowed > 100 && allowed < 400);
}

static void test_what_varies_is_not_guessed(void)
{
	const struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	call_set forbidden = calls_forbidden_by(steps, COUNT_OF(steps));

	CHECK((forbidden & CALL_BIT(CALL_UNMAP)) && !(forbidden & CALL_BIT(CALL_WAKE)));
	CHECK(calls_forbidden_by(steps, 1) == ALL_CALLS);
}

int main(void)
{
	test_agrees_with_the_kernel();
	test_what_varies_is_not_guessed();
	return 0;
}
