/* Reads the values of a trace's calls. */
#include "utils/show/analysis/values.h"

#include "utils/base/near.h"

static struct bytes look_up(const void *trace, enum attachment_kind kind, uint64_t key)
{
	return trace_attachment(trace, kind, key);
}

struct value_decoder *trace_value_decoder(const struct trace *trace)
{
	return value_decoder_create(look_up, trace);
}

static struct bytes copy_of(struct bytes bytes)
{
	return (struct bytes){ bytes.size ? xmemdup(bytes.data, bytes.size) : NULL, bytes.size };
}

struct call call_with_own_values(const struct call *call)
{
	struct call copy = *call;

	copy.args = copy_of(call->args);
	copy.results = copy_of(call->results);
	return copy;
}

void call_free_values(const struct call *call)
{
	free((void *)call->args.data);
	free((void *)call->results.data);
}

static void offer_names(struct near_names *near, const struct parameter_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (*list->items[i].name)
			near_names_offer(near, list->items[i].name);
}

bool trace_check_value_path(const struct trace *trace, const char *option, const char *path,
			    struct error *error)
{
	struct value_decoder *decoder = trace_value_decoder(trace);
	struct near_names near = { .wanted = path };
	struct buffer advice = { 0 };
	bool has_values = false, applies = false;

	for (size_t id = 1; id <= trace_summary(trace)->functions && !applies; id++) {
		const struct signature *signature = value_decoder_signature(decoder, id);

		if (!signature)
			continue;
		has_values = true;
		applies = value_path_applies(path, decoder, id);
		offer_names(&near, &signature->arguments);
		offer_names(&near, &signature->results);
	}
	near_names_suggest(&near, "", &advice);
	if (!has_values)
		error_set(error,
			  "%s needs values, but the trace has none; record it with -a, -A or -R",
			  option);
	else if (!applies)
		error_set(error, "%s: no recorded function has a value named %s%s", option, path,
			  advice.size ? buffer_text(&advice)
				      : "; replay --arg-names shows the names");
	buffer_free(&advice);
	value_decoder_free(decoder);
	return applies;
}
