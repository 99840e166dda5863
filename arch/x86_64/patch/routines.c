/* Writes each probe, and the routine that it calls. */
#include "patch/routine.h"
#include "utils/protocol/records.h"

#define ROUTINE_ALIGNMENT 64

static struct routine routine_of(struct routines *routines, struct probe probe, bool returns)
{
	bool is_gc = is_in_gc(routines, probe);

	return (struct routine){ .all = routines,
				 .code = routines->code,
				 .settings = routines->options->settings,
				 .probe = probe,
				 .is_gc = is_gc,
				 .call = returns ? 0 : sizeof(uint64_t),
				 .thread = is_gc ? GC_SPARE : REGISTER_RCX,
				 .record = is_gc ? GC_SITE : REGISTER_RSI,
				 .source = REGISTER_RDI,
				 .cursor = REGISTER_R8 };
}

static void put_way_to_agent(const struct routine *routine, uint64_t site_bits, uint32_t agent_call)
{
	struct buffer *code = routine->code;
	int64_t site = routine->call + NATIVE_SITE;

	if (routine->is_gc && site_bits) {
		put_constant(code, GC_SPARE, site_bits);
		put(code, DO_OR, GC_SITE, in_register(GC_SPARE));
	} else if (site_bits) {
		put_on(code, DO_OR_NUMBER32, in_memory(REGISTER_RSP, site), (int32_t)site_bits);
		put_on(code, DO_SET32, in_memory(REGISTER_RSP, site + 4),
		       (int64_t)(site_bits >> 32));
	}
	put_jump(code, routine->call ? JUMP_ALWAYS : JUMP_AS_CALL, agent_call);
	if (!routine->call)
		put_return(code);
}

uint32_t put_routine(struct routines *routines, const struct routine_request *request)
{
	struct routine routine = routine_of(routines, request->probe, request->returns);

	put_alignment(routines->code, request->has_fast_path ? ROUTINE_ALIGNMENT : 1);

	uint32_t start = (uint32_t)routines->code->size;

	if (request->has_fast_path)
		put_fast_path(&routine);
	put_way_to_agent(&routine, request->site_bits, request->agent_call);
	return start;
}

/* Each sets the flags as for equality if the gate is closed. */
static void put_gc_gate_test(const struct routines *routines)
{
	const struct agent_settings *settings = routines->options->settings;

	put_on(routines->code, DO_COMPARE_NUMBER32,
	       in_memory(GC_G, settings->go.g_gate + (int64_t)offsetof(struct gate, mark)),
	       (int32_t)(settings->gates.mark + GATE_CLOSED));
}

static void put_native_gate_test(const struct routines *routines)
{
	const struct agent_settings *settings = routines->options->settings;
	struct buffer *code = routines->code;
	bool is_c = routines->options->runtime == RUNTIME_C;
	struct operand id = in_thread(is_c ? settings->thread_id_offset : settings->go.g_place);
	struct operand rax = in_register(REGISTER_RAX), kept = in_memory(REGISTER_RSP, NATIVE_SITE);

	put(code, DO_STORE, REGISTER_RAX, kept);
	put_with_both(code, DO_MULTIPLY32, REGISTER_RAX, id, (int32_t)CLOSED_SLOT_FACTOR);
	put_on(code, DO_SHIFT_RIGHT, rax, 32 - CLOSED_SLOT_BITS);
	put_on(code, DO_SHIFT_LEFT, rax, __builtin_ctz(sizeof(uint64_t)));
	put(code, DO_ADD, REGISTER_RAX, ADDRESS_OF(closed));
	put(code, DO_LOAD, REGISTER_RAX, in_memory(REGISTER_RAX, 0));
	put(code, is_c ? DO_COMPARE32 : DO_COMPARE, REGISTER_RAX, id);
	put(code, DO_LOAD, REGISTER_RAX, kept);
}

uint32_t put_probe(const struct routines *routines, struct probe probe, struct routine_use routine,
		   bool has_g_register)
{
	struct buffer *code = routines->code;
	bool is_gc = is_in_gc(routines, probe);
	bool has_gate = is_gated(routines, probe);
	size_t skip = 0;

	if (is_gc && !has_g_register && !is_hook(probe))
		put(code, DO_LOAD, GC_G, in_thread(routines->options->settings->go.g_place));
	if (has_gate && is_gc)
		put_gc_gate_test(routines);
	else if (has_gate)
		put_native_gate_test(routines);
	if (has_gate)
		skip = put_skip(code, routine.returns ? IF_NOT_EQUAL : IF_EQUAL);
	if (has_gate && routine.returns) {
		put_return(code);
		end_skip(code, skip);
	}
	if (is_gc)
		put_constant(code, GC_SITE, probe.word);
	else
		put_on(code, DO_SET, in_memory(REGISTER_RSP, NATIVE_SITE), probe.word);

	uint32_t call = (uint32_t)code->size;

	put_jump(code, routine.returns ? JUMP_ALWAYS : JUMP_AS_CALL, routine.offset);
	if (has_gate && !routine.returns)
		end_skip(code, skip);
	return call;
}
