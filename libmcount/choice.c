/* Chooses among the calls that would open a gate: by their values, and then by chance. */
#include "libmcount/choice.h"

#include "libmcount/condition.h"

/* The stream's free room serves to hold the values, and nothing is committed. */
static enum truth test_call(struct agent_thread *thread, const struct probed_call *call)
{
	const struct capture_program *program = call->program;

	if (!program || !program->condition)
		return TRUTH_TRUE;
	if (!stream_reserve(thread, records_for(program->max_payload)))
		return TRUTH_UNSURE;

	uint8_t *payload = (uint8_t *)thread->next;

	return test_payload(program, payload, capture_run(program, call->registers, payload));
}

static uint64_t chance(const struct agent_thread *thread)
{
	uint64_t noise =
		(agent_clock() ^ (uint64_t)thread->key << 32) * UINT64_C(0x9e3779b97f4a7c15);

	return (noise ^ noise >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

/*
 * Each call moves the thread's position on by the share. One point in each SAMPLE_ALL is drawn, and
 * the call that reaches it is chosen. So the count is right, and no rhythm of the program is met.
 */
static bool is_drawn(struct agent_thread *thread)
{
	uint64_t share = atomic_load_explicit(&agent_session()->sample_share, memory_order_relaxed);

	if (share >= SAMPLE_ALL)
		return true;
	if (!thread->sample_pick) {
		thread->sample_position = 0;
		thread->sample_pick = 1 + chance(thread);
	}
	thread->sample_position += share;
	if ((int64_t)(thread->sample_position - thread->sample_pick) < 0)
		return false;
	thread->sample_pick = ALIGN_UP(thread->sample_pick, SAMPLE_ALL) + 1 + chance(thread);
	return true;
}

enum choice choose_call(const struct writing *writing, const struct probed_call *call)
{
	struct agent_thread *thread = writing->thread;

	/* Without a stream, all that follows is counted as lost. */
	if (!agent.settings.gates.may_pass_over || !thread)
		return CHOICE_TAKEN;

	enum truth truth = test_call(thread, call);

	if (truth == TRUTH_FALSE)
		return CHOICE_MISMATCH;
	if (is_drawn(thread))
		return CHOICE_TAKEN;
	if (truth != TRUTH_TRUE)
		tell_recorder(NEWS_PASSED_OVER_UNTESTED);

	_Atomic uint32_t *count = &stream_header(thread)->passed_over;

	/* Only this thread writes it, and nothing depends on its order. */
	atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
			      memory_order_relaxed);
	return CHOICE_PASSED_OVER;
}
