/* Applies --where to traces, through their filters. */
#include "utils/show/analysis/where.h"

#include "utils/show/analysis/values.h"
#include "utils/trace/values/condition.h"

struct judge {
	const struct condition *condition;
	struct filter *filter;
	struct value_decoder *decoder;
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
	struct judge judge = { where->condition, filter_create(&where->options, error), NULL };

	vector_push(&where->judges, xmemdup(&judge, sizeof(judge)));
	return judge.filter;
}

static enum value_verdict judge_call(void *context, uint32_t function, struct bytes args,
				     struct bytes results)
{
	const struct judge *judge = context;
	enum truth truth = condition_test(judge->condition, judge->decoder,
					  &(struct call_values){ function, args, results });

	if (truth == TRUTH_UNRELATED)
		return VALUES_UNRELATED;
	return truth == TRUTH_TRUE ? VALUES_MATCH : VALUES_MISMATCH;
}

void where_apply(struct where *where, const struct trace *trace)
{
	struct judge *judge = *vector_last(&where->judges);

	judge->decoder = trace_value_decoder(trace);
	filter_set_value_test(judge->filter, judge_call, judge);
}

const char *where_path(const struct where *where, size_t index)
{
	return condition_path(where->condition, index);
}
