/* Writes each probe, and the first time that one of its kind is met, the routine that it calls. */
#include <xxhash.h>

#include "patch/routine.h"
#include "utils/protocol/records.h"

#define ROUTINE_ALIGNMENT 64

void routines_begin(struct routines *routines, const struct patcher_options *options,
		    struct buffer *code)
{
	uint64_t threads = options->settings->threads;
	uint64_t static_data = options->agent + offsetof(struct agent, settings.static_data);
	const struct routine_addresses addresses = {
		.agent_entry = options->agent_entry,
		.threads = threads,
		.stopped = options->agent + offsetof(struct agent, stopped),
		.closed = threads + offsetof(struct agent_threads, closed),
		.heap_chunks = threads + offsetof(struct agent_threads, heap_chunks),
		.static_data = static_data,
		.static_data_end = static_data + sizeof(options->settings->static_data),
	};

	*routines = (struct routines){ .options = options, .code = code };
	buffer_add(code, &addresses, sizeof(addresses));
}

void routines_free(struct routines *routines)
{
	map_free(&routines->by_kind);
	map_free(&routines->agent_calls);
	map_free(&routines->programs_by_address);
	map_free(&routines->programs_by_bytes);
	vector_free(&routines->faults);
}

/* One that goes straight to the agent. */
static bool is_hook(struct probe probe)
{
	return record_kind(probe.word) == RECORD_NOTE && !is_allocation(probe);
}

static bool is_in_gc(const struct routines *routines, struct probe probe)
{
	return routines->options->runtime == RUNTIME_GC && !probe.in_c_convention;
}

/* Functions with the same signature share one copy, and so one routine. */
static uint32_t copy_of_program(struct routines *routines, const struct capture_program *program)
{
	uint64_t offset = map_get(&routines->programs_by_address, (uintptr_t)program);

	if (offset)
		return (uint32_t)offset;

	uint64_t key = XXH3_64bits(program, program->size);

	offset = map_get(&routines->programs_by_bytes, key);
	if (!offset || offset + program->size > routines->code->size ||
	    memcmp(routines->code->bytes + offset, program, program->size) != 0) {
		put_alignment(routines->code, sizeof(uint64_t));
		offset = routines->code->size;
		buffer_add(routines->code, program, program->size);
		map_put(&routines->programs_by_bytes, key, offset);
	}
	map_put(&routines->programs_by_address, (uintptr_t)program, offset);
	return (uint32_t)offset;
}

static uint32_t agent_call_for(struct routines *routines, struct probe probe)
{
	bool is_gc = is_in_gc(routines, probe);
	bool with_vectors = probe.values && probe.values->needs_vectors;
	uint64_t key = (uint64_t)(is_gc << 2 | with_vectors << 1);

	if (!map_get(&routines->agent_calls, key)) {
		struct agent_call call = put_agent_call(routines->code, routines->options->settings,
							is_gc, with_vectors);

		map_put(&routines->agent_calls, key, call.checked);
		map_put(&routines->agent_calls, key + 1, call.unchecked);
	}
	/* Some hooks are needed for as long as the patches are there. */
	return (uint32_t)map_get(&routines->agent_calls, key + is_hook(probe));
}

static bool has_fast_path(const struct routines *routines, struct probe probe)
{
	const struct agent_settings *settings = routines->options->settings;

	/* Where gates are held open, an opener's call must still be chosen. */
	if (settings->gates.may_pass_over &&
	    gate_role_opens(probe.gate, record_kind(probe.word) == RECORD_ENTER))
		return false;
	return !probe.gauges && (settings->untimed || settings->clock == CLOCK_KIND_COUNTER) &&
	       (!probe.values || capture_can_be_compiled(probe.values, routines->options->runtime));
}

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

struct routine_use routine_for(struct routines *routines, struct probe probe, bool precedes_return)
{
	if (is_hook(probe))
		return (struct routine_use){ agent_call_for(routines, probe), false };

	uint64_t values = probe.values ? copy_of_program(routines, probe.values) : 0;
	uint64_t site_bits = values << SITE_VALUES_SHIFT | (probe.leaves ? SITE_LEAVES : 0) |
			     (uint64_t)probe.gauges << SITE_GAUGES_SHIFT |
			     (uint64_t)probe.gate << SITE_ROLE_SHIFT;
	bool is_fast = has_fast_path(routines, probe);
	bool returns = is_fast && precedes_return;
	uint64_t kind = site_bits | (uint64_t)(is_allocation(probe) << 3 | is_fast << 2 |
					       probe.needs_no_time << 1 | returns);
	uint32_t offset = (uint32_t)map_get(&routines->by_kind, kind);

	if (offset)
		return (struct routine_use){ offset, returns };

	uint32_t agent_call = agent_call_for(routines, probe);
	struct routine routine = routine_of(routines, probe, returns);

	put_alignment(routines->code, is_fast ? ROUTINE_ALIGNMENT : 1);
	offset = (uint32_t)routines->code->size;
	map_put(&routines->by_kind, kind, offset);
	if (is_fast)
		put_fast_path(&routine);
	put_way_to_agent(&routine, site_bits, agent_call);
	return (struct routine_use){ offset, returns };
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
	bool is_gated = routines->options->settings->gates.mark && !is_hook(probe) &&
			probe.gate == GATE_INSIDE;
	size_t skip = 0;

	if (is_gc && !has_g_register && !is_hook(probe))
		put(code, DO_LOAD, GC_G, in_thread(routines->options->settings->go.g_place));
	if (is_gated && is_gc)
		put_gc_gate_test(routines);
	else if (is_gated)
		put_native_gate_test(routines);
	if (is_gated)
		skip = put_skip(code, routine.returns ? IF_NOT_EQUAL : IF_EQUAL);
	if (is_gated && routine.returns) {
		put_return(code);
		end_skip(code, skip);
	}
	if (is_gc)
		put_constant(code, GC_SITE, probe.word);
	else
		put_on(code, DO_SET, in_memory(REGISTER_RSP, NATIVE_SITE), probe.word);

	uint32_t call = (uint32_t)code->size;

	put_jump(code, routine.returns ? JUMP_ALWAYS : JUMP_AS_CALL, routine.offset);
	if (is_gated && !routine.returns)
		end_skip(code, skip);
	return call;
}
