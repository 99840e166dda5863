/* Fits the routines of routines.S to one process, and picks the one for a probe. */
#include "patch/routines.h"

#include "utils/format/records.h"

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
_Static_assert(RECORD_KEY_SHIFT == KEY_SHIFT + 3, "key");

extern const uint8_t routines_start[], routines_end[];
extern const uint8_t routine_threads_timed[], routine_threads_untimed[];
extern const uint8_t routine_gccgo_timed[], routine_gccgo_untimed[];
extern const uint8_t routine_gc_timed[], routine_gc_untimed[];
extern const uint8_t routine_native_full[], routine_native_vectors[];
extern const uint8_t routine_gc_full[], routine_gc_vectors[];

static const struct {
	const uint8_t *timed, *untimed, *full, *vectors;
} routines[] = {
	[RUNTIME_THREADS] = { routine_threads_timed, routine_threads_untimed, routine_native_full,
			      routine_native_vectors },
	[RUNTIME_GCCGO] = { routine_gccgo_timed, routine_gccgo_untimed, routine_native_full,
			    routine_native_vectors },
	[RUNTIME_GC] = { routine_gc_timed, routine_gc_untimed, routine_gc_full,
			 routine_gc_vectors },
};

static uint32_t offset_of_label(const uint8_t *label)
{
	return (uint32_t)((uintptr_t)label - (uintptr_t)routines_start);
}

void routines_copy(struct buffer *trampolines, const struct patcher_options *options)
{
	const struct agent_settings *settings = options->settings;
	const uint64_t addresses[] = { options->agent_entry, settings->threads,
				       options->agent + offsetof(struct agent, stopped) };
	const int32_t parameters[] = {
		[PARAMETER_THREAD_ID - PARAMETER_BASE] = settings->thread_id_offset,
		[PARAMETER_G - PARAMETER_BASE] = settings->go.g_from_thread_pointer,
		[PARAMETER_G_GOID - PARAMETER_BASE] = settings->go.g_goid,
		[PARAMETER_G_M - PARAMETER_BASE] = settings->go.g_m,
		[PARAMETER_G_STACK_HIGH - PARAMETER_BASE] = settings->go.g_stack_high,
		[PARAMETER_G_SCHED_SP - PARAMETER_BASE] = settings->go.g_sched_sp,
		[PARAMETER_M_G0 - PARAMETER_BASE] = settings->go.m_g0,
		[PARAMETER_M_THREAD_ID - PARAMETER_BASE] = settings->go.m_thread_id,
	};

	buffer_add(trampolines, routines_start, offset_of_label(routines_end));
	for (size_t at = 0; at + sizeof(uint32_t) <= trampolines->size; at++) {
		uint32_t word = 0;

		memcpy(&word, routines_start + at, sizeof(word));
		if (word - PARAMETER_BASE < COUNT_OF(parameters))
			memcpy(trampolines->bytes + at, &parameters[word - PARAMETER_BASE],
			       sizeof(word));
	}
	memcpy(trampolines->bytes, addresses, sizeof(addresses));
}

uint32_t routine_for(struct probe probe, const struct agent_settings *settings)
{
	size_t runtime = probe.in_c_convention ? RUNTIME_THREADS : settings->runtime;

	if (probe.values && probe.values->needs_vectors)
		return offset_of_label(routines[runtime].vectors);
	if (probe.values || record_kind(probe.word) == RECORD_NOTE)
		return offset_of_label(routines[runtime].full);
	if (settings->untimed)
		return offset_of_label(routines[runtime].untimed);
	return offset_of_label(settings->clock == CLOCK_KIND_COUNTER ? routines[runtime].timed
								     : routines[runtime].full);
}
