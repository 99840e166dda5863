/* Fits the routines of routines.S to one process, and picks the one for a probe. */
#include "machine/routines.h"

#include "utils/protocol/records.h"

#define CHECK_OFFSET(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

CHECK_OFFSET(struct agent_thread, key, THREAD_KEY);
CHECK_OFFSET(struct agent_thread, busy, THREAD_BUSY);
CHECK_OFFSET(struct agent_thread, goid, THREAD_GOID);
CHECK_OFFSET(struct agent_thread, next, THREAD_NEXT);
CHECK_OFFSET(struct agent_thread, limit, THREAD_LIMIT);
CHECK_OFFSET(struct agent_thread, position, THREAD_POSITION);
CHECK_OFFSET(struct agent_thread, spill, THREAD_SPILL);
CHECK_OFFSET(struct registers, vector, REGISTERS_VECTORS);
_Static_assert(sizeof(struct registers) == REGISTERS_SIZE, "registers");
_Static_assert(sizeof(struct agent_thread) == 1 << THREAD_SIZE_SHIFT, "thread size");
_Static_assert(THREAD_BUCKETS == THREAD_BUCKET_MASK + 1, "buckets");
_Static_assert(RECORD_KEY_SHIFT == KEY_SHIFT + 3 && RECORD_SITE_MASK == SITE_MASK, "key");

extern const uint8_t routines_start[], routines_end[];
extern const uint8_t routine_threads_timed[], routine_threads_untimed[];
extern const uint8_t routine_gccgo_timed[], routine_gccgo_untimed[];
extern const uint8_t routine_gc_timed[], routine_gc_untimed[];
extern const uint8_t routine_native_full[], routine_native_vectors[];
extern const uint8_t routine_gc_full[], routine_gc_vectors[];

extern const uint8_t routine_threads_values[], routine_gccgo_values[], routine_gc_values[];
extern const uint8_t stores_of_threads[], stores_of_gccgo[], stores_of_gc[];

#define ROUTINE_ALIGNMENT 64
#define VALUE_STORE_SIZE 5

static const struct {
	const uint8_t *timed, *untimed, *full, *vectors, *values, *value_stores;
} routines[] = {
	[RUNTIME_C] = { routine_threads_timed, routine_threads_untimed, routine_native_full,
			routine_native_vectors, routine_threads_values, stores_of_threads },
	[RUNTIME_GCCGO] = { routine_gccgo_timed, routine_gccgo_untimed, routine_native_full,
			    routine_native_vectors, routine_gccgo_values, stores_of_gccgo },
	[RUNTIME_GC] = { routine_gc_timed, routine_gc_untimed, routine_gc_full, routine_gc_vectors,
			 routine_gc_values, stores_of_gc },
};

static uint32_t offset_of_label(const uint8_t *label)
{
	return (uint32_t)((uintptr_t)label - (uintptr_t)routines_start);
}

static void fill_copy(uint8_t *copy, const struct patcher_options *options, uint32_t values_word)
{
	const struct agent_settings *settings = options->settings;
	const uint64_t addresses[] = { options->agent_entry, settings->threads,
				       options->agent + offsetof(struct agent, stopped) };
	const int32_t parameters[] = {
		[PARAMETER_THREAD_ID - PARAMETER_BASE] = settings->thread_id_offset,
		[PARAMETER_G - PARAMETER_BASE] = settings->go.g_place,
		[PARAMETER_G_GOID - PARAMETER_BASE] = settings->go.g_goid,
		[PARAMETER_G_M - PARAMETER_BASE] = settings->go.g_m,
		[PARAMETER_G_STACK_LOW - PARAMETER_BASE] = settings->go.g_stack_low,
		[PARAMETER_G_STACK_HIGH - PARAMETER_BASE] = settings->go.g_stack_high,
		[PARAMETER_G_SCHED_SP - PARAMETER_BASE] = settings->go.g_sched_sp,
		[PARAMETER_M_G0 - PARAMETER_BASE] = settings->go.m_g0,
		[PARAMETER_M_THREAD_ID - PARAMETER_BASE] = settings->go.m_thread_id,
		[PARAMETER_VALUES_WORD - PARAMETER_BASE] = (int32_t)values_word,
	};

	memcpy(copy, routines_start, offset_of_label(routines_end));
	for (size_t at = 0; at + sizeof(uint32_t) <= offset_of_label(routines_end); at++) {
		uint32_t word = 0;

		memcpy(&word, routines_start + at, sizeof(word));
		if (word - PARAMETER_BASE < COUNT_OF(parameters))
			memcpy(copy + at, &parameters[word - PARAMETER_BASE], sizeof(word));
	}
	memcpy(copy, addresses, sizeof(addresses));
}

void routines_copy(struct buffer *trampolines, const struct patcher_options *options)
{
	fill_copy(buffer_room(trampolines, offset_of_label(routines_end)), options, 0);
	trampolines->size += offset_of_label(routines_end);
}

uint32_t routines_copy_for(struct buffer *trampolines, const struct patcher_options *options,
			   const struct capture_program *values)
{
	while (trampolines->size % ROUTINE_ALIGNMENT)
		buffer_add_byte(trampolines, 0);

	uint32_t offset = (uint32_t)trampolines->size;
	uint8_t *copy = buffer_room(trampolines, offset_of_label(routines_end));
	uint8_t *store = copy + offset_of_label(routines[options->runtime].value_stores);

	fill_copy(copy, options,
		  site_word(RECORD_VALUES, values->register_count * sizeof(uint64_t)));
	for (size_t i = 0; i < values->register_count; i++, store += VALUE_STORE_SIZE) {
		store[0] |= values->registers[i] >> 3 << 2; /* REX.R */
		store[2] |= (values->registers[i] & 7) << 3;
	}
	trampolines->size += offset_of_label(routines_end);
	return offset;
}

/* The routine cannot see the stack pointer as a capture does, nor in gc its own two registers. */
bool needs_fitted_routine(struct probe probe, const struct agent_settings *settings)
{
	const struct capture_program *values = probe.values;

	if (!values || !values->register_count || probe.gauges || settings->untimed ||
	    settings->clock != CLOCK_KIND_COUNTER)
		return false;
	for (size_t i = 0; i < values->register_count; i++)
		if (values->registers[i] == REGISTER_RSP || values->registers[i] >= REGISTER_R12)
			return false;
	return true;
}

uint32_t routine_for(struct probe probe, const struct patcher_options *options)
{
	const struct agent_settings *settings = options->settings;
	enum runtime runtime = probe.in_c_convention ? RUNTIME_C : options->runtime;

	if (needs_fitted_routine(probe, settings))
		return offset_of_label(routines[runtime].values);
	if (probe.values && probe.values->needs_vectors)
		return offset_of_label(routines[runtime].vectors);
	if (probe.values || probe.gauges || record_kind(probe.word) == RECORD_NOTE)
		return offset_of_label(routines[runtime].full);
	if (settings->untimed)
		return offset_of_label(routines[runtime].untimed);
	return offset_of_label(settings->clock == CLOCK_KIND_COUNTER ? routines[runtime].timed
								     : routines[runtime].full);
}
