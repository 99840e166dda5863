/* Finds the routine that a probe calls, and has it written the first time that it is needed. */
#include "utils/recording/patch/routines.h"

#include <xxhash.h>

/* Of a capture that is compiled. More would only make the code large. */
#define LARGEST_FIXED_PART 256
#define MOST_STEPS 40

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

	*routines = (struct routines){ .options = options, .code = code, .addresses = addresses };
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
		struct agent_call call = put_agent_call(routines, is_gc, with_vectors);

		map_put(&routines->agent_calls, key, call.checked);
		map_put(&routines->agent_calls, key + 1, call.unchecked);
	}
	/* Some hooks are needed for as long as the patches are there. */
	return (uint32_t)map_get(&routines->agent_calls, key + is_hook(probe));
}

static bool capture_can_be_compiled(const struct capture_program *program, enum runtime runtime)
{
	/* Only Go has memory that is known to be there, and a hook for a fault. */
	if (!program->is_flat || (program->follows && runtime == RUNTIME_C) ||
	    program->fixed_size > LARGEST_FIXED_PART || program->step_count > MOST_STEPS)
		return false;
	for (const struct capture_step *step = program->steps; step->code != CAPTURE_END; step++)
		if (step->code == CAPTURE_REGISTER &&
		    !routine_keeps_register(step->offset, runtime))
			return false;
	return true;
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

	offset = put_routine(routines, &(struct routine_request){ probe, site_bits,
								  agent_call_for(routines, probe),
								  is_fast, returns });
	map_put(&routines->by_kind, kind, offset);
	return (struct routine_use){ offset, returns };
}
