/*
 * Reads the gauges that -T FUNC@read= asks for. To open /proc/self/statm would take a descriptor
 * that another thread was about to get, so the recorder reads it while this thread waits.
 */
#include "libmcount/gauges.h"

#include <errno.h>

#define WAIT_NANOSECONDS 20000000

/* An attached process is not held up for long by a recorder that has been stopped. */
#define MOST_WAITS_WHEN_ATTACHED 100

static enum gauge_failure read_page_faults(int64_t *values)
{
	struct rusage usage;

	usage.ru_majflt = usage.ru_minflt = 0;

	long result = OWN_CALL(CALL_GET_USAGE, &usage);

	values[0] = usage.ru_majflt;
	values[1] = usage.ru_minflt;
	if (result == -EPERM)
		return GAUGE_FORBIDDEN;
	return result ? GAUGE_UNREADABLE : GAUGE_WAS_READ;
}

static struct question *question_of(const struct agent_thread *thread)
{
	return thread->stream - 1 < MAX_QUESTIONS
		       ? &agent_session()->questions.items[thread->stream - 1]
		       : NULL;
}

static enum gauge_failure await_answer(struct question *question, uint32_t asked)
{
	const struct timespec limit = { .tv_nsec = WAIT_NANOSECONDS };
	struct questions *questions = &agent_session()->questions;

	for (uint32_t waits = 0; question->turn == asked;) {
		if (!recorder_is_listening() || questions->are_ignored)
			return GAUGE_UNANSWERED;

		long result = OWN_CALL(CALL_WAIT, &question->turn, asked, &limit);

		if (result == -ETIMEDOUT && agent.settings.is_attached &&
		    ++waits == MOST_WAITS_WHEN_ATTACHED)
			questions->are_ignored = true;
		else if (result && result != -ETIMEDOUT && result != -EAGAIN && result != -EINTR)
			return GAUGE_FORBIDDEN;
	}
	return GAUGE_WAS_READ;
}

static enum gauge_failure read_memory(const struct agent_thread *thread, int64_t *values)
{
	struct questions *questions = &agent_session()->questions;
	struct question *question = question_of(thread);
	uint32_t index = thread->stream - 1;

	if (forbidden_calls() & (CALL_BIT(CALL_WAIT) | CALL_BIT(CALL_WAKE)))
		return GAUGE_FORBIDDEN;
	if (!question)
		return GAUGE_UNANSWERED;

	uint32_t asked = question_turn(question->turn + QUESTION_STATES, QUESTION_ASKED);

	question->turn = asked;
	questions->asked[index / 64] |= 1ULL << index % 64;
	questions->bell++;
	wake_all(&questions->bell);

	enum gauge_failure failure = await_answer(question, asked);

	for (size_t i = 0; i < MAX_GAUGE_VALUES; i++)
		values[i] = question->values[i];
	return !failure && question->is_unreadable ? GAUGE_UNREADABLE : failure;
}

void read_gauges(const struct agent_thread *thread, uint32_t gauges, bool is_exit,
		 struct gauge_record *record)
{
	record->head = (struct record){ site_word(RECORD_GAUGES, gauges), agent_clock() };
	/* Faults are read nearest to the call, so that those of asking for the memory stay out. */
	for (uint32_t i = 0; i < GAUGE_COUNT; i++) {
		enum gauge gauge = is_exit ? GAUGE_COUNT - 1 - i : i;
		struct gauge_reading *reading = &record->readings[gauge];

		reading->values[MAX_GAUGE_VALUES - 1] = 0;
		if (gauges & GAUGE_BIT(gauge))
			reading->failure = gauge == GAUGE_MEMORY
						   ? read_memory(thread, reading->values)
						   : read_page_faults(reading->values);
	}
	record->end_stamp = agent_clock();
}

void end_gauges(const struct agent_thread *thread)
{
	struct question *question = question_of(thread);

	if (question && question->turn % QUESTION_STATES != QUESTION_NONE)
		question->turn = question_turn(question->turn, QUESTION_NONE);
}
