/* Finds system calls that code makes by itself: a number is set, and an svc or a wrapper follows.
 */
#include "utils/recording/patch/system_call_sites.h"

#include "machine/instructions.h"

/* In instructions: how far after its number a call may come, and how far around it an argument. */
#define CALL_REACH 40
#define ARGUMENT_REACH 8

#define NUMBER_REGISTER 8

struct search {
	struct binary *binary;
	struct machine_code code;
	function_test *counts;
	void *context;
};

static bool leads_to_system_call(const struct search *search, uint64_t address, bool may_call)
{
	for (int i = 0; i < CALL_REACH && word_of(search->code, address) != CODE_RETURN;
	     i++, address += INSTRUCTION_SIZE) {
		uint32_t word = word_of(search->code, address);

		if (word == CODE_SYSTEM_CALL) {
			const struct code_function *function =
				binary_function_at(search->binary, address);

			return !function || search->counts(search->context, function);
		}
		if (is_long_branch(word) && may_call)
			return leads_to_system_call(search, relative_target(word, address), false);
	}
	return false;
}

/* True if the code nearby sets the first argument to constants, and the code around to none of
 * these. */
static bool has_other_argument(const struct search *search, uint64_t address,
			       const struct bare_call *call)
{
	bool has_other = false;

	for (int i = -CALL_REACH; i < CALL_REACH; i++) {
		uint32_t word =
			word_of(search->code, address + (uint64_t)((int64_t)i * INSTRUCTION_SIZE));
		uint64_t number = 0;

		if (first_register(word) || !sets_constant(word, &number))
			continue;
		if (number == call->first_arguments[0] || number == call->first_arguments[1])
			return false;
		has_other |= abs(i) < ARGUMENT_REACH;
	}
	return has_other;
}

bool makes_bare_system_call(struct binary *binary, struct machine_code code,
			    const struct bare_call *call, function_test *counts, void *context)
{
	const struct search search = { binary, code, counts, context };
	const uint32_t sets_number = 0x52800000 | call->number << 5; /* movz, of either size */

	for (uint64_t address = ALIGN_UP(code.address, INSTRUCTION_SIZE);
	     address < code.address + code.size; address += INSTRUCTION_SIZE) {
		uint32_t word = word_of(code, address);

		if ((word & 0x7fffffe0) == sets_number &&
		    !(first_register(word) == NUMBER_REGISTER &&
		      has_other_argument(&search, address, call)) &&
		    leads_to_system_call(&search, address, true))
			return true;
	}
	return false;
}
