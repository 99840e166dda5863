/* The way from a probe into the agent's C: saves the registers, and in gc changes stacks. */
#include <sys/auxv.h>

#include "patch/routine.h"

#define CODE_READ_FLAGS 0xd53b4200
#define CODE_WRITE_FLAGS 0xd51b4200
#define CODE_STORE_PREDICATE 0xe5800000
#define CODE_LOAD_PREDICATE 0x85800000

#define SAVED ((int32_t)sizeof(struct registers))
#define SAVED_AT(number)                                                                           \
	REGISTER_STACK, (int32_t)(offsetof(struct registers, general) + sizeof(uint64_t) * (number))

/* The agent keeps these, as any function in C does. */
enum {
	KEPT_STACK = THREAD,
	KEPT_FLAGS,
	KEPT_LINK,
};

/* All but the last pair, which the caller knows better. */
static void put_saving(struct buffer *code, bool with_vectors)
{
	for (unsigned number = 0; number < REGISTER_LINK; number += 2)
		put_pair(code, DO_STORE_PAIR, number, number + 1, SAVED_AT(number));
	for (unsigned number = 0; with_vectors && number < 16; number += 2)
		put_pair(code, DO_STORE_VECTOR_PAIR, number, number + 1, REGISTER_STACK,
			 (int32_t)(offsetof(struct registers, vector) +
				   2 * sizeof(uint64_t) * number));
}

/* Only then can its functions, or their callers, keep something in SVE's registers. */
static bool uses_scalable_vectors(struct binary *binary)
{
	address_ranges ranges = { 0 };
	bool is_used = false;

	if (getauxval(AT_HWCAP) & HWCAP_SVE)
		binary_code_ranges(binary, &ranges);
	vector_for_each(range, &ranges) {
		size_t size = 0;
		const uint8_t *bytes = binary_bytes(binary, range->start, &size);

		size = MIN(size, range->end - range->start);
		for (size_t at = 0; !is_used && at + INSTRUCTION_SIZE <= size;
		     at += INSTRUCTION_SIZE)
			is_used = is_scalable(word_in(bytes + at));
	}
	vector_free(&ranges);
	return is_used;
}

/* Moves the stack pointer by the room for them: 16 predicates, as long as 2 vectors, and 32
 * vectors. */
static void put_scalable_room(struct buffer *code, int direction)
{
	const uint32_t add_vector_lengths = 0x04205000 | REGISTER_STACK << 16 | REGISTER_STACK;

	for (int half = 0; half < 2; half++)
		put(code, add_vector_lengths | (uint32_t)(17 * direction & 63) << 5);
}

static void put_scalable_transfers(struct buffer *code, uint32_t of_predicate)
{
	const uint32_t of_vector = of_predicate | 0x4000;

	for (uint32_t i = 0; i < 16 + 32; i++) {
		uint32_t number = i < 16 ? i : i - 16, place = i < 16 ? number : number + 2;

		put(code, (i < 16 ? of_predicate : of_vector) | (place >> 3) << 16 |
				  (place & 7) << 10 | REGISTER_STACK << 5 | number);
	}
}

/* Leaves the agent's answer in x0. Any system call that it makes clears SVE's registers. */
static void put_call(struct buffer *code, size_t agent_entry, bool keeps_scalable)
{
	put(code, CODE_READ_FLAGS | KEPT_FLAGS);
	put_move(code, KEPT_LINK, REGISTER_LINK);
	put_add(code, 0, REGISTER_STACK, 0);
	put_move(code, 1, SITE);
	put(code, page_at(2, -(int64_t)ALIGN_DOWN(code->size, 0x1000)));
	put_literal_load(code, 3, agent_entry);
	if (keeps_scalable) {
		put_scalable_room(code, -1);
		put_scalable_transfers(code, CODE_STORE_PREDICATE);
	}
	put(code, CODE_CALL_REGISTER | 3 << 5);
	if (keeps_scalable) {
		put_scalable_transfers(code, CODE_LOAD_PREDICATE);
		put_scalable_room(code, 1);
	}
	put(code, CODE_WRITE_FLAGS | KEPT_FLAGS);
	put_move(code, REGISTER_LINK, KEPT_LINK);
}

static void put_restoring(struct buffer *code, unsigned first, unsigned end)
{
	for (unsigned number = first; number < end; number += 2)
		put_pair(code, DO_LOAD_PAIR, number, number + 1, SAVED_AT(number));
}

/* C code in a gc program has its own use for g's register, but has g in its thread's storage. */
static void put_load_of_g(struct buffer *code, const struct agent_settings *settings)
{
	struct label has_no_storage = { 0 };

	if (settings->scheduler != RUNTIME_GC)
		return;
	put(code, CODE_READ_THREAD_POINTER | 0);
	put_branch_ahead(code, if_zero(0), &has_no_storage);
	put_access(code, DO_LOAD, REGISTER_G, 0, settings->go.g_place);
	put_label(code, has_no_storage);
}

static void put_native_end(struct buffer *code)
{
	put_restoring(code, 0, KEPT_LINK);
	put_access(code, DO_LOAD, REGISTER_G, SAVED_AT(REGISTER_G));
	put_add(code, REGISTER_STACK, REGISTER_STACK, SAVED);
}

static void put_native_call(const struct routines *routines, size_t agent_entry, bool with_vectors)
{
	struct buffer *code = routines->code;
	const struct patcher_options *options = routines->options;
	struct label goes_on = { 0 };

	put_add(code, REGISTER_STACK, REGISTER_STACK, -SAVED);
	put_saving(code, with_vectors);
	put_access(code, DO_LOAD, 0, REGISTER_STACK, SAVED);
	put_access(code, DO_STORE, 0, SAVED_AT(SITE));
	put_access(code, DO_LOAD, 0, REGISTER_STACK, SAVED + 8);
	put_add(code, 1, REGISTER_STACK, SAVED + call_offset(false));
	put_pair(code, DO_STORE_PAIR, 0, 1, SAVED_AT(REGISTER_LINK));
	put_load_of_g(code, options->settings);
	put_call(code, agent_entry,
		 options->runtime != RUNTIME_GC && uses_scalable_vectors(options->binary));
	put_branch_ahead(code, if_bit_clear(0, 0), &goes_on);
	/* The function is to return at once, and may have signed its return address already. */
	put_native_end(code);
	put_end_of_native_frame(code);
	put(code, CODE_STRIP_LINK);
	put(code, CODE_RETURN);
	put_label(code, goes_on);
	put_native_end(code);
	put(code, CODE_RETURN);
}

/*
 * Leaves in FIRST the top of the scheduler's stack if the probe is on a goroutine's. A signal
 * handler stays on its own: the probe that it interrupted may be using the scheduler's.
 */
static void put_choice_of_stack(struct buffer *code, const struct agent_go_layout *go)
{
	struct label stays = { 0 };

	put_move(code, FIRST, KEPT_STACK);
	put_branch_ahead(code, if_zero(REGISTER_G), &stays);
	put_access(code, DO_LOAD, SECOND, REGISTER_G, go->g_goid);
	put_branch_ahead(code, if_zero(SECOND), &stays);
	put_access(code, DO_LOAD, SECOND, REGISTER_G, go->g_stack_low);
	put_arithmetic(code, DO_SUBTRACT, SECOND, KEPT_STACK, SECOND, 0);
	put_branch_ahead(code, if_negative(SECOND), &stays);
	put_access(code, DO_LOAD, SECOND, REGISTER_G, go->g_stack_high);
	put_arithmetic(code, DO_SUBTRACT, SECOND, KEPT_STACK, SECOND, 0);
	put_branch_ahead(code, if_not_negative(SECOND), &stays);
	put_access(code, DO_LOAD, SECOND, REGISTER_G, go->g_m);
	put_access(code, DO_LOAD, FIRST, SECOND, go->m_g0);
	put_access(code, DO_LOAD, FIRST, FIRST, go->g_sched_sp);
	put_label(code, stays);
}

static void put_gc_call(const struct routines *routines, size_t agent_entry, bool with_vectors)
{
	struct buffer *code = routines->code;

	put_add(code, KEPT_STACK, REGISTER_STACK, 0);
	put_choice_of_stack(code, &routines->options->settings->go);
	put_add(code, FIRST, FIRST, -GC_SPILL_DEPTH - SAVED);
	put_align_to_16(code, REGISTER_STACK, FIRST);
	put_saving(code, with_vectors);
	put_add(code, FIRST, KEPT_STACK, call_offset(true));
	put_pair(code, DO_STORE_PAIR, GC_LINK, FIRST, SAVED_AT(REGISTER_LINK));
	put_call(code, agent_entry, false);
	put_restoring(code, 0, KEPT_STACK); /* which ends in that one, as it was saved */
	put_add(code, REGISTER_STACK, KEPT_STACK, 0);
	put(code, CODE_RETURN);
}

static void put_check_for_stop(struct buffer *code, size_t stopped, bool is_gc)
{
	struct label is_running = { 0 };

	if (!is_gc)
		put_access(code, DO_STORE, FIRST, REGISTER_STACK, NATIVE_SPILLS);
	put_literal_load(code, FIRST, stopped);
	/* To see it late costs only a call of the agent, which looks again. */
	put_access(code, DO_LOAD, FIRST, FIRST, 0);
	put_branch_ahead(code, if_zero(FIRST), &is_running);
	if (!is_gc)
		put_access(code, DO_LOAD, FIRST, REGISTER_STACK, NATIVE_SPILLS);
	put(code, CODE_RETURN);
	put_label(code, is_running);
	if (!is_gc)
		put_access(code, DO_LOAD, FIRST, REGISTER_STACK, NATIVE_SPILLS);
}

struct agent_call put_agent_call(struct routines *routines, bool is_gc, bool with_vectors)
{
	struct buffer *code = routines->code;

	put_alignment(code, sizeof(uint64_t));

	size_t addresses = code->size;

	buffer_add(code, &routines->addresses, sizeof(routines->addresses));

	struct agent_call call = { .checked = (uint32_t)code->size };

	put_check_for_stop(code, addresses + offsetof(struct routine_addresses, stopped), is_gc);
	call.unchecked = (uint32_t)code->size;
	(is_gc ? put_gc_call : put_native_call)(
		routines, addresses + offsetof(struct routine_addresses, agent_entry),
		with_vectors);
	return call;
}
