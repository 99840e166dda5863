/* The way from a probe into the agent's C: saves the registers, and in gc changes stacks. */
#include "patch/routine.h"

/* Room for the site, which lies in the red zone; and in gc for what the runtime may expect. */
#define NATIVE_FRAME ((int64_t)sizeof(struct registers) + 16)
#define GC_FRAME ((int64_t)sizeof(struct registers) + 64)

static struct operand saved(enum general_register number)
{
	return in_memory(REGISTER_RSP, (int64_t)(offsetof(struct registers, general) +
						 sizeof(uint64_t) * number));
}

static void put_saving(struct buffer *code, bool with_vectors)
{
	for (unsigned number = REGISTER_RAX; number <= REGISTER_R15; number++) {
		if (number != REGISTER_RSP)
			put(code, DO_STORE, number, saved(number));
		if (with_vectors)
			put(code, DO_STORE_VECTOR, number,
			    in_memory(REGISTER_RSP, (int64_t)(offsetof(struct registers, vector) +
							      2 * sizeof(uint64_t) * number)));
	}
}

/* `top` is the routine's return address. The agent's answer is left in the flags. */
static void put_call(struct buffer *code, struct operand top, struct operand site)
{
	top.offset += sizeof(uint64_t);
	put(code, DO_ADDRESS, REGISTER_RAX, top);
	put(code, DO_STORE, REGISTER_RAX, saved(REGISTER_RSP));
	put(code, DO_LOAD, REGISTER_RDI, in_register(REGISTER_RSP));
	put(code, DO_LOAD, REGISTER_RSI, site);
	put(code, DO_ADDRESS, REGISTER_RDX, in_code(0));
	put(code, DO_LOAD, REGISTER_RBX, in_register(REGISTER_RSP));
	put_on(code, DO_AND_NUMBER, in_register(REGISTER_RSP), -16);
	put_on(code, DO_CALL_THROUGH, ADDRESS_OF(agent_entry), 0);
	put(code, DO_LOAD, REGISTER_RSP, in_register(REGISTER_RBX));
	put(code, DO_TEST8, REGISTER_RAX, in_register(REGISTER_RAX));
	for (unsigned number = REGISTER_RAX; number <= REGISTER_R11; number++)
		if (number != REGISTER_RSP && number != REGISTER_RBP)
			put(code, DO_LOAD, number, saved(number));
}

static void put_native_call(struct buffer *code, bool with_vectors)
{
	put_on(code, DO_ADD_NUMBER, in_register(REGISTER_RSP), -NATIVE_FRAME);
	put_saving(code, with_vectors);
	put_call(code, in_memory(REGISTER_RSP, NATIVE_FRAME),
		 in_memory(REGISTER_RSP, NATIVE_FRAME + NATIVE_SITE + (int64_t)sizeof(uint64_t)));
	put(code, DO_ADDRESS, REGISTER_RSP, in_memory(REGISTER_RSP, NATIVE_FRAME));

	size_t goes_on = put_skip(code, IF_EQUAL);

	put_on(code, DO_ADD_NUMBER, in_register(REGISTER_RSP), sizeof(uint64_t));
	end_skip(code, goes_on);
	put_return(code);
}

/*
 * From a goroutine's stack to the scheduler's, as the runtime's own systemstack() does it.
 * A signal handler stays on its own, even before it has changed g: the probe that it interrupted
 * may be using the scheduler's.
 */
static void put_gc_call(struct buffer *code, const struct agent_go_layout *go, bool with_vectors)
{
	struct label stays = { 0 }, has_stack = { 0 };

	put(code, DO_LOAD, GC_SPARE, in_thread(go->g_place));
	put(code, DO_TEST, GC_SPARE, in_register(GC_SPARE));
	put_jump_ahead(code, IF_EQUAL, &stays);
	put_on(code, DO_COMPARE_NUMBER, in_memory(GC_SPARE, go->g_goid), 0);
	put_jump_ahead(code, IF_EQUAL, &stays);
	put(code, DO_COMPARE, REGISTER_RSP, in_memory(GC_SPARE, go->g_stack_low));
	put_jump_ahead(code, IF_BELOW, &stays);
	put(code, DO_COMPARE, REGISTER_RSP, in_memory(GC_SPARE, go->g_stack_high));
	put_jump_ahead(code, IF_NOT_BELOW, &stays);
	put(code, DO_LOAD, GC_SPARE, in_memory(GC_SPARE, go->g_m));
	put(code, DO_LOAD, GC_SPARE, in_memory(GC_SPARE, go->m_g0));
	put(code, DO_LOAD, GC_SPARE, in_memory(GC_SPARE, go->g_sched_sp));
	put(code, DO_SWAP, GC_SPARE, in_register(REGISTER_RSP));
	put_jump_ahead(code, JUMP_ALWAYS, &has_stack);
	put_label(code, stays);
	put(code, DO_LOAD, GC_SPARE, in_register(REGISTER_RSP));
	put_label(code, has_stack);
	put_on(code, DO_ADD_NUMBER, in_register(REGISTER_RSP), -GC_FRAME);
	put_saving(code, with_vectors);
	put_call(code, in_memory(GC_SPARE, 0), in_register(GC_SITE));
	put(code, DO_LOAD, REGISTER_RSP, in_register(GC_SPARE));
	put_return(code);
}

static void put_check_for_stop(struct buffer *code, bool is_gc)
{
	enum general_register spare = is_gc ? GC_SPARE : REGISTER_RAX;
	struct operand kept = in_memory(REGISTER_RSP, NATIVE_SITE);

	if (!is_gc)
		put(code, DO_STORE, spare, kept);
	put(code, DO_LOAD, spare, ADDRESS_OF(stopped));
	put_on(code, DO_COMPARE_NUMBER, in_memory(spare, 0), 0);
	if (!is_gc)
		put(code, DO_LOAD, spare, kept);

	size_t is_running = put_skip(code, IF_EQUAL);

	put_return(code);
	end_skip(code, is_running);
}

struct agent_call put_agent_call(struct routines *routines, bool is_gc, bool with_vectors)
{
	struct buffer *code = routines->code;
	struct agent_call call = { .checked = (uint32_t)code->size };

	put_check_for_stop(code, is_gc);
	call.unchecked = (uint32_t)code->size;
	if (is_gc)
		put_gc_call(code, &routines->options->settings->go, with_vectors);
	else
		put_native_call(code, with_vectors);
	return call;
}
