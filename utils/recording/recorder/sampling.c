/* The recorder's part in tracing only some calls of the -F functions. */
#include "utils/recording/recorder/sampling.h"

#include <inttypes.h>

#include "utils/trace/values/condition.h"

static uint64_t key_of(enum attachment_kind kind, uint64_t key)
{
	return key << 1 | (kind == ATTACHMENT_TYPE);
}

static void keep_attachment(void *context, enum attachment_kind kind, uint64_t key,
			    struct bytes bytes)
{
	struct sampling *sampling = context;

	if (map_get(&sampling->attachments, key_of(kind, key)))
		return;

	struct buffer *copy = xcalloc(1, sizeof(*copy));

	buffer_add(copy, bytes.data, bytes.size);
	map_put_pointer(&sampling->attachments, key_of(kind, key), copy);
}

static struct bytes find_attachment(const void *context, enum attachment_kind kind, uint64_t key)
{
	const struct sampling *sampling = context;
	const struct buffer *copy = map_get_pointer(&sampling->attachments, key_of(kind, key));

	return copy ? buffer_bytes(copy) : (struct bytes){ 0 };
}

static bool wants_no_call(void *context UNUSED, const struct function_info *function UNUSED)
{
	return false;
}

/* A probe lets through what it cannot decide. */
static bool judge(void *context, uint32_t function, struct bytes args)
{
	struct sampling *sampling = context;
	enum truth truth = sampling->condition
				   ? condition_test(sampling->condition, sampling->decoder,
						    &(struct call_values){ .function = function,
									   .args = args })
				   : TRUTH_TRUE;
	struct value_doubt *doubt = value_decoder_doubt(sampling->decoder);

	sampling->chosen += truth == TRUTH_TRUE;
	sampling->undecided += truth == TRUTH_UNSURE && doubt->gap;
	doubt->gap = GAP_NONE;
	return truth == TRUTH_TRUE;
}

const struct call_observer *sampling_start(struct sampling *sampling, struct recording *recording)
{
	const struct plan_options *plan = &recording->options->plan;

	if (!plan->choice.may_pass_over)
		return recording->options->observer;
	*sampling = (struct sampling){
		.condition = plan->values.condition,
		.observer = { .context = sampling,
			      .wants = wants_no_call,
			      .on_attachment = keep_attachment },
		.decoder = value_decoder_create(find_attachment, sampling),
		.is_on = true,
	};
	trace_writer_test_selection(recording->writer, judge, sampling);
	sampling_describe(sampling, recording, 0);
	return sampling->condition ? &sampling->observer : NULL;
}

static void say_sample(const struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct buffer text = { 0 };

	buffer_add_text(&text,
			"this trace is a sample: of the calls that -F selects, it has only ");
	if (options->budget > 0)
		buffer_add_text(&text, "as many as --budget allowed");
	else if (options->plan.choice.share < SAMPLE_ALL)
		buffer_printf(&text, "1 in %.6g",
			      (double)SAMPLE_ALL / (double)options->plan.choice.share);
	if (options->where.count)
		buffer_add_text(&text,
				options->budget > 0 || options->plan.choice.share < SAMPLE_ALL
					? " of those where "
					: "those where ");
	vector_for_each(condition, &options->where)
		buffer_printf(&text, "%s%s", condition > options->where.items ? " and " : "",
			      *condition);
	buffer_printf(&text, ", each whole%s; counts and totals are of these alone",
		      options->budget > 0 ? " but for any function that it stopped tracing" : "");
	trace_add_caveat(recording->writer, buffer_text(&text));
	options->say("%s", buffer_text(&text));
	buffer_free(&text);
}

void sampling_describe(struct sampling *sampling, struct recording *recording, uint64_t passed_over)
{
	if (!sampling->is_on || !(passed_over || sampling->condition ||
				  recording->options->plan.choice.share < SAMPLE_ALL))
		return;
	if (!sampling->is_said)
		say_sample(recording);
	sampling->is_said = true;

	/* An attach has no session until it has mapped one. */
	bool is_bound = recording->channel.session &&
			(recording->channel.session->news & NEWS_PASSED_OVER_UNTESTED);
	char *counts = xasprintf("%" PRIu64 " of %s%" PRIu64 " calls", sampling->chosen,
				 is_bound ? "at most " : "", sampling->chosen + passed_over);

	trace_set_fact(recording->writer, "sample", counts);
	free(counts);
}

void sampling_finish(struct sampling *sampling, struct recording *recording, uint64_t passed_over)
{
	const struct channel *channel = &recording->channel;

	sampling_describe(sampling, recording, channel->is_damaged ? 0 : passed_over);
	if (!sampling->is_said)
		return;
	if (!sampling->chosen)
		recording->options->say("no call was chosen, so the trace has none");
	if (sampling->undecided)
		planner_add_caveat(recording->planner,
				   "--where could not be decided for %" PRIu64
				   " calls, which were not traced; record with a larger "
				   "--max-string, --max-items or --max-bytes",
				   sampling->undecided);
	if (!channel->is_damaged && (channel->session->news & NEWS_GATES_HELD_OPEN))
		planner_add_caveat(
			recording->planner,
			"the program has ucontexts, or too many of gccgo's goroutines, so "
			"an -F function within a chosen call was chosen by itself, and "
			"may be missing there");
}

void sampling_free(struct sampling *sampling)
{
	map_for_each(entry, &sampling->attachments) {
		buffer_free(entry->pointer);
		free(entry->pointer);
	}
	map_free(&sampling->attachments);
	value_decoder_free(sampling->decoder);
}
