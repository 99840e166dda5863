/* Prints what samples tell of the time that no probe sees. */
#include "utils/show/text/samples.h"

#include <inttypes.h>

#include "utils/show/analysis/visit.h"

enum {
	LEAST_SAMPLES = 5,   /* to base a line on that was not asked for */
	SMALLEST_PART = 100, /* of the time that such a line is about */
	MAX_UNSEEN_FUNCTIONS = 5,
	MAX_SHARES = 4,
	MAX_LINES = 3, /* of one function, in text */
};

#define NOT_SAMPLED "(not sampled)"

/* Lines that belong together, and that follow each other. */
struct group {
	const struct sampled_line *first, *end;
	uint64_t count, time;
};

typedef VECTOR(struct group) group_list;
typedef bool line_relation(const struct sampled_line *a, const struct sampled_line *b);

static bool is_in_same_call(const struct sampled_line *a, const struct sampled_line *b)
{
	return a->call == b->call;
}

/* What is inlined into an untraced function counts as that function. */
static const char *code_name(const struct sampled_line *line)
{
	return line->kind == CODE_INLINED ? line->function : line->host;
}

static bool is_in_same_code(const struct sampled_line *a, const struct sampled_line *b)
{
	return a->kind == b->kind && code_name(a) == code_name(b);
}

static bool is_same_line(const struct sampled_line *a, const struct sampled_line *b)
{
	return a == b;
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->first, b->first);
}

/* Largest first. Each gets its share of the whole's time. */
static group_list split(const struct group *whole, line_relation *belong_together)
{
	group_list parts = { 0 };

	for (const struct sampled_line *line = whole->first; line < whole->end; line++) {
		if (!parts.count || !belong_together(line - 1, line))
			vector_push(&parts, (struct group){ .first = line });
		vector_last(&parts)->end = line + 1;
		vector_last(&parts)->count += line->count;
	}
	vector_for_each(part, &parts)
		part->time = (uint64_t)((double)whole->time * (double)part->count /
					(double)MAX(whole->count, 1));
	vector_sort(&parts, compare_groups);
	return parts;
}

static struct group all_of(const struct sample_profile *samples)
{
	struct group all = { .first = samples->lines.items };

	vector_for_each(line, &samples->lines) {
		all.end = line + 1;
		all.count += line->count;
	}
	all.time = all.count * SAMPLE_PERIOD;
	return all;
}

/* What the samples stand for, where there is no call to have clocked it. */
static uint64_t self_running_time(const struct profile *profile, const struct group *call)
{
	const struct profile_row *row = profile_find(profile, call->first->call);

	return row ? running_time(row->stats.self.time, row->stats.self.idle)
		   : call->count * SAMPLE_PERIOD;
}

static group_list split_by_call(const struct profile *profile)
{
	struct group all = all_of(&profile->samples);
	group_list calls = split(&all, is_in_same_call);

	vector_for_each(call, &calls)
		call->time = self_running_time(profile, call);
	vector_sort(&calls, compare_groups);
	return calls;
}

/* A sample stands for one period at most. */
static struct group sampled_part(struct group call)
{
	call.time = MIN(call.time, call.count * SAMPLE_PERIOD);
	return call;
}

static const char *const kind_words[] = { "own", "inlined", "untraced", "callee" };

static void describe_code(const struct sampled_line *line, struct buffer *text)
{
	if (line->kind == CODE_OWN)
		buffer_add_text(text, "its own code");
	else
		buffer_printf(text, "%s (%s)", code_name(line), kind_words[line->kind]);
}

static void describe_line(const struct sampled_line *line, struct buffer *text)
{
	if (line->line)
		buffer_printf(text, "%s:%" PRIu32, file_base_name(line->file), line->line);
	else
		buffer_add_text(text, "an unknown line");
	if (line->function != code_name(line))
		buffer_printf(text, " in %s", line->function);
	if (line->in_kernel)
		buffer_add_text(text, ", in the kernel");
}

/* ---- report --samples ---- */

/* Empties `text`. */
static void print_row(struct view *view, const struct group *group, size_t indent,
		      struct buffer *text)
{
	view_print_time(view, group->time, false);
	output_printf(view->out, "  %10" PRIu64 "  %*s%s\n", group->count, (int)indent, "",
		      buffer_text(text));
	text->size = 0;
}

static void print_code(struct view *view, const struct group *code, struct buffer *text)
{
	group_list lines = split(code, is_same_line);
	bool has_lines = false;

	vector_for_each(line, &lines)
		has_lines |= line->first->line || line->first->in_kernel;
	describe_code(code->first, text);
	if (has_lines && lines.count == 1) {
		buffer_add_text(text, ", at ");
		describe_line(code->first, text);
	}
	print_row(view, code, 2, text);
	for (size_t i = 0; has_lines && lines.count > 1 && i < MIN(lines.count, MAX_LINES); i++) {
		describe_line(lines.items[i].first, text);
		print_row(view, &lines.items[i], 4, text);
	}
	vector_free(&lines);
}

static void print_call_as_text(struct view *view, const struct group *call)
{
	struct group sampled = sampled_part(*call);
	group_list codes = split(&sampled, is_in_same_code);
	struct buffer text = { 0 };

	buffer_add_text(&text, call->first->call);
	print_row(view, call, 0, &text);
	vector_for_each(code, &codes)
		print_code(view, code, &text);
	if (call->time >= sampled.time + SAMPLE_PERIOD) {
		buffer_add_text(&text, NOT_SAMPLED);
		print_row(view, &(struct group){ .time = call->time - sampled.time }, 2, &text);
	}
	buffer_free(&text);
	vector_free(&codes);
}

static void print_line_for_programs(struct output *out, enum table_format format,
				    const struct group *group)
{
	const struct sampled_line *line = group->first;
	const char *const texts[][2] = { { "name", line->call },
					 { "code", line->function },
					 { "host", line->host },
					 { "kind", kind_words[line->kind] },
					 { "file", line->file } };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (format == TABLE_JSON)
			output_printf(out, "%s\"%s\":", i ? "" : "{", texts[i][0]);
		(format == TABLE_JSON ? output_json : output_csv)(out, texts[i][1]);
		output_char(out, ',');
	}
	output_printf(out,
		      format == TABLE_JSON ? "\"line\":%" PRIu32
					     ",\"kernel\":%s,\"samples\":%" PRIu64
					     ",\"self_running\":%" PRIu64 "}\n"
					   : "%" PRIu32 ",%s,%" PRIu64 ",%" PRIu64 "\n",
		      line->line, line->in_kernel ? "true" : "false", group->count, group->time);
}

static void print_call_for_programs(struct output *out, enum table_format format,
				    const struct group *call)
{
	struct group sampled = sampled_part(*call);
	group_list lines = split(&sampled, is_same_line);

	vector_for_each(line, &lines)
		print_line_for_programs(out, format, line);
	vector_free(&lines);
}

bool samples_check_trace(const struct view *view, struct error *error)
{
	return trace_fact(view->trace, SAMPLES_FACT) ||
	       fail(error,
		    "%s holds no samples; record it without --no-samples or --clock none, where "
		    "perf events are allowed (tracer info says why they were not)",
		    view->directory);
}

void samples_print_split(const struct profile *profile, enum table_format format, struct view *view)
{
	group_list calls = split_by_call(profile);

	if (format == TABLE_TEXT)
		output_text(view->out, "    Self run     Samples  Function, code and line\n"
				       "  ==========  ==========  =======================\n");
	else if (format == TABLE_CSV)
		output_text(view->out,
			    "name,code,host,kind,file,line,kernel,samples,self_running\n");
	for (size_t i = 0; i < calls.count && !view->out->is_closed; i++) {
		if (format == TABLE_TEXT)
			print_call_as_text(view, &calls.items[i]);
		else
			print_call_for_programs(view->out, format, &calls.items[i]);
	}
	if (!calls.count)
		view_note(view, "no sample fell in these calls; one is taken for each 1.3 ms that "
				"the program runs, unless it is recorded with --no-event");
	vector_free(&calls);
}

/* ---- Under a report ---- */

struct unseen_time {
	struct view *view;
	uint64_t least; /* that is worth a line */
	bool has_heading;
};

static void print_unseen(struct unseen_time *unseen, uint64_t time, const char *name,
			 const char *remark)
{
	struct output *out = unseen->view->out;

	if (time < unseen->least)
		return;
	if (!unseen->has_heading)
		output_text(out,
			    "\n# Time that has no row above; report --samples splits it further\n");
	unseen->has_heading = true;
	output_printf(out, "# %10s  %s%s\n", brief_time(time).text, name, remark);
}

/* Of the samples in calls, those in untraced code: a group for each function, largest first. */
static group_list untraced_functions(const struct profile *profile, const group_list *calls)
{
	group_list functions = { 0 };
	struct map numbers = { 0 };

	vector_for_each(call, calls) {
		if (!profile_find(profile, call->first->call))
			continue;

		struct group sampled = sampled_part(*call);
		group_list codes = split(&sampled, is_in_same_code);

		vector_for_each(code, &codes) {
			uint64_t key = (uintptr_t)code->first->host;

			if (code->first->kind != CODE_UNTRACED)
				continue;
			if (!functions.count || !map_get(&numbers, key)) {
				vector_push(&functions, (struct group){ .first = code->first });
				map_put(&numbers, key, functions.count);
			}
			functions.items[map_get(&numbers, key) - 1].time += code->time;
		}
		vector_free(&codes);
	}
	map_free(&numbers);
	vector_sort(&functions, compare_groups);
	return functions;
}

void samples_print_unseen(const struct profile *profile, struct view *view)
{
	group_list calls = split_by_call(profile);
	group_list functions = untraced_functions(profile, &calls);
	struct unseen_time unseen = { .view = view };
	uint64_t running = 0, untraced = 0;

	vector_for_each(row, &profile->rows)
		running += running_time(row->stats.self.time, row->stats.self.idle);
	vector_for_each(function, &functions)
		untraced += function->time;
	unseen.least = MAX(running / SMALLEST_PART, (uint64_t)LEAST_SAMPLES * SAMPLE_PERIOD);
	vector_for_each(call, &calls)
		if (!strcmp(call->first->call, COLLECTOR_ROW))
			print_unseen(&unseen, call->time, "the collector's workers", "");
	print_unseen(&unseen, profile->switched_out, "linux:schedule",
		     ": ready to run in these calls, but the machine was busy");
	print_unseen(&unseen, profile->throttled, "linux:schedule",
		     ": ready to run in these calls, but the CPU quota was used up");
	print_unseen(&unseen, untraced, "untraced code within these calls", "");
	for (size_t i = 0; i < MIN(functions.count, MAX_UNSEEN_FUNCTIONS); i++)
		print_unseen(&unseen, functions.items[i].time, "  ",
			     functions.items[i].first->host);
	vector_free(&functions);
	vector_free(&calls);
}

/* ---- In the cause of a slow call ---- */

static void print_shares(struct group all, int indent, struct view *view)
{
	group_list codes = split(&all, is_in_same_code);
	struct buffer text = { 0 };

	for (size_t i = 0; all.count >= LEAST_SAMPLES && i < MIN(codes.count, MAX_SHARES); i++) {
		const struct group *code = &codes.items[i];
		group_list lines = split(code, is_same_line);

		text.size = 0;
		describe_code(code->first, &text);
		if (lines.count && lines.items[0].first->line) {
			buffer_add_text(&text, lines.count > 1 ? ", most at " : ", at ");
			describe_line(lines.items[0].first, &text);
		}
		output_printf(view->out, "%*s%s of %s samples: %s\n", indent, "",
			      view_count(view, code->count).text, view_count(view, all.count).text,
			      buffer_text(&text));
		vector_free(&lines);
	}
	buffer_free(&text);
	vector_free(&codes);
}

void samples_print_shares(const struct sample_profile *samples, int indent, struct view *view)
{
	print_shares(all_of(samples), indent, view);
}

void samples_print_shares_by_call(const struct profile *profile, struct view *view,
				  void (*begin)(void *context, const char *name), void *context)
{
	group_list calls = split_by_call(profile);

	vector_for_each(call, &calls) {
		if (call->count < LEAST_SAMPLES)
			continue;
		begin(context, call->first->call);
		print_shares(*call, 0, view);
	}
	vector_free(&calls);
}
