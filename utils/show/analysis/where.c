/* Applies --where to traces, through their filters. */
#include "utils/show/analysis/where.h"

#include "utils/base/text.h"
#include "utils/show/analysis/values.h"
#include "utils/trace/values/condition.h"

struct judge {
	const struct condition *condition;
	struct filter *filter;
	struct value_decoder *decoder;
	const struct trace *trace;
	struct value_doubt doubt; /* the first that left a call undecided */
	uint32_t doubted_function;
};

struct where {
	struct filter_options options;
	struct condition *condition;
	VECTOR(struct judge *) judges;
};

struct where *where_create(const struct filter_options *options, struct error *error)
{
	struct where where = { .options = *options,
			       .condition = condition_parse(&options->where, error) };

	return where.condition ? xmemdup(&where, sizeof(where)) : NULL;
}

void where_free(struct where *where)
{
	if (!where)
		return;
	vector_for_each(judge, &where->judges) {
		filter_free((*judge)->filter);
		value_decoder_free((*judge)->decoder);
		free(*judge);
	}
	vector_free(&where->judges);
	condition_free(where->condition);
	free(where);
}

struct filter *where_add_filter(struct where *where, struct error *error)
{
	struct judge judge = { .condition = where->condition,
			       .filter = filter_create(&where->options, error) };

	vector_push(&where->judges, xmemdup(&judge, sizeof(judge)));
	return judge.filter;
}

static enum value_verdict judge_call(void *context, uint32_t function, struct bytes args,
				     struct bytes results)
{
	struct judge *judge = context;
	struct value_doubt *doubt = value_decoder_doubt(judge->decoder);
	enum truth truth = condition_test(judge->condition, judge->decoder,
					  &(struct call_values){ function, args, results });

	if (truth == TRUTH_UNSURE && !judge->doubt.gap) {
		judge->doubt = *doubt;
		judge->doubted_function = function;
	}
	doubt->gap = GAP_NONE;
	if (truth == TRUTH_UNRELATED)
		return VALUES_UNRELATED;
	return truth == TRUTH_TRUE ? VALUES_MATCH : VALUES_MISMATCH;
}

void where_apply(struct where *where, const struct trace *trace)
{
	struct judge *judge = *vector_last(&where->judges);

	judge->trace = trace;
	judge->decoder = trace_value_decoder(trace);
	filter_set_value_test(judge->filter, judge_call, judge);
}

static char *describe_doubt(const struct value_doubt *doubt, const char *function)
{
	const char *path = doubt->path + (starts_with(doubt->path, "len(") ? strlen("len(") : 0);
	int length = (int)strcspn(path, ")");

	if (doubt->gap == GAP_FIELD)
		return xasprintf(
			"--where: %.*s of %s was not recorded, so such calls do not match; "
			"record it with %s '%s@%.*s'",
			length, path, function, doubt->is_result ? "-R" : "-A", function, length,
			path);
	return xasprintf(
		"--where: %.*s of %s was %s, so such calls do not match; %s", length, path,
		function, doubt->gap == GAP_TEXT ? "cut too short to decide" : "not recorded",
		doubt->gap == GAP_TEXT
			? "record with a larger --max-string"
			: "record with a larger --max-items or --max-bytes, or, if it lies "
			  "behind a second pointer, name it with -A where its type is "
			  "not an interface");
}

char *where_describe_doubt(const struct where *where, const struct trace *trace)
{
	vector_for_each(judge, &where->judges)
		if ((*judge)->trace == trace && (*judge)->doubt.gap)
			return describe_doubt(
				&(*judge)->doubt,
				trace_function(trace, (*judge)->doubted_function)->name);
	return NULL;
}

const char *where_path(const struct where *where, size_t index)
{
	return condition_path(where->condition, index);
}
