/* Counts samples by the call that they fell in and the code that was running. */
#include "utils/show/analysis/samples.h"

#include "utils/program/go/runtime_names.h"

static bool is_same_place(const struct sample_count *a, const struct sample_count *b)
{
	return a->task == b->task && a->function == b->function &&
	       a->place.location == b->place.location && a->place.host == b->place.host &&
	       a->place.in_kernel == b->place.in_kernel;
}

void sample_counts_add(struct sample_counts *counts, struct sample_count more)
{
	const uint64_t mixer = 0x9e3779b97f4a7c15U;

	/* The task matters only where there is no call to say whose time it was. */
	more.task = more.function ? 0 : more.task;

	uint64_t key =
		(((uint64_t)more.function << 32 | more.place.location) * mixer + more.task) * mixer;

	for (uint64_t number; (number = map_get(&counts->numbers, key)); key++)
		if (is_same_place(&counts->items.items[number - 1], &more)) {
			counts->items.items[number - 1].count += more.count;
			return;
		}
	vector_push(&counts->items, more);
	map_put(&counts->numbers, key, counts->items.count);
}

void sample_counts_free(struct sample_counts *counts)
{
	vector_free(&counts->items);
	map_free(&counts->numbers);
}

static const char *kept(struct sample_profile *profile, const char *text)
{
	return text_set_text(&profile->texts, text_set_add(&profile->texts, text));
}

static const char *name_of_call(const struct sample_count *sample, struct trace *trace,
				struct names *names)
{
	if (sample->function)
		return names_text(names, sample->function);

	const struct task_info *task = &trace_task(trace, sample->task)->info;

	return go_starts_collector(trace_location(trace, task->start_function)->function)
		       ? COLLECTOR_ROW
		       : NO_CALL_ROW;
}

void sample_profile_add(struct sample_profile *profile, const struct sample_counts *counts,
			struct trace *trace, struct names *names)
{
	struct text_set traced = { 0 };

	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++)
		if (trace_function_was_called(trace, id) &&
		    !(trace_function(trace, id)->flags & FUNCTION_LIBRARY))
			text_set_add(&traced, trace_function(trace, id)->name);
	vector_for_each(sample, &counts->items) {
		const struct location_info *where = trace_location(trace, sample->place.location);
		const char *called = trace_function(trace, sample->function)->name;
		const char *host = trace_text(trace, sample->place.host);
		struct sampled_line line = { .call = kept(profile,
							  name_of_call(sample, trace, names)),
					     .function = kept(profile, where->function),
					     .host = kept(profile, host),
					     .file = kept(profile, where->file),
					     .line = where->line,
					     .kind = CODE_UNTRACED,
					     .in_kernel = sample->place.in_kernel,
					     .count = sample->count };

		if (sample->function && !strcmp(host, called))
			line.kind = line.function == line.host ? CODE_OWN : CODE_INLINED;
		else if (text_set_find(&traced, host))
			line.kind = CODE_OF_CALLEE;
		vector_push(&profile->lines, line);
	}
	text_set_free(&traced);
}

static int compare_lines(const void *left, const void *right)
{
	const struct sampled_line *a = left, *b = right;
	const int orders[] = { strcmp(a->call, b->call),
			       COMPARE(a->kind, b->kind),
			       strcmp(a->host, b->host),
			       strcmp(a->function, b->function),
			       COMPARE(a->in_kernel, b->in_kernel),
			       strcmp(a->file, b->file) };

	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return COMPARE(a->line, b->line);
}

void sample_profile_finish(struct sample_profile *profile)
{
	struct sampled_line *lines = profile->lines.items;
	size_t count = 0;

	vector_sort(&profile->lines, compare_lines);
	vector_for_each(line, &profile->lines) {
		if (count && !compare_lines(&lines[count - 1], line))
			lines[count - 1].count += line->count;
		else
			lines[count++] = *line;
	}
	profile->lines.count = count;
}

void sample_profile_free(struct sample_profile *profile)
{
	vector_free(&profile->lines);
	text_set_free(&profile->texts);
}
