/* Shows calls while their program runs: a line for each, or histograms at intervals. */
#include "utils/show/text/live_view.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>

#include "utils/base/clock.h"
#include "utils/base/map.h"
#include "utils/program/names/go_spelling.h"
#include "utils/show/analysis/histogram.h"
#include "utils/show/text/dump.h"
#include "utils/show/text/latency.h"
#include "utils/trace/values/condition.h"

/* Lines leave in whole, small writes, so that the program's own output cannot land inside one. */
#define FLUSH_THRESHOLD (PIPE_BUF / 2)

/* Of a call's arguments, and of its results. */
#define WIDTH_OF_VALUES 64

struct live_function {
	char *name; /* NULL until a call of it is seen */
	struct histogram durations;
	uint64_t cut_short;
};

struct live_view {
	struct live_view_options options;
	struct output *out;
	void (*say)(const char *format, ...);
	uint64_t shortest;
	struct condition *condition;
	bool has_related_call; /* one that has the values which the condition names */
	struct map attachments[ATTACHMENT_TYPE + 1]; /* each a struct buffer */
	struct value_decoder *decoder;
	struct buffer text;
	VECTOR(struct live_function) functions; /* by id */
	uint64_t seen, shown, interval_start;
	uint64_t wall_offset; /* from the monotonic clock to the calendar's */
	time_t spelled_second;
	char time_of_day[sizeof("23:59:59")];
};

static struct bytes look_up(const void *context, enum attachment_kind kind, uint64_t key)
{
	const struct live_view *view = context;
	const struct buffer *kept = map_get_pointer(&view->attachments[kind], key);

	return kept ? (struct bytes){ kept->bytes, kept->size } : (struct bytes){ 0 };
}

static void keep_attachment(void *context, enum attachment_kind kind, uint64_t key,
			    struct bytes bytes)
{
	struct live_view *view = context;
	struct buffer kept = { 0 };

	if (map_get(&view->attachments[kind], key))
		return;
	buffer_add(&kept, bytes.data, bytes.size);
	map_put_pointer(&view->attachments[kind], key, xmemdup(&kept, sizeof(kept)));
}

static bool wants(void *context UNUSED, const struct function_info *function)
{
	return !(function->flags & FUNCTION_NOISE);
}

/* NULL where there are none to show. The text lasts until the next is asked for. */
static const char *values_text(struct live_view *view, const struct live_call *call, unsigned flags)
{
	struct bytes payload = flags & FORMAT_RESULTS ? call->results : call->args;
	struct value_style style = {
		.width = view->options.full ? 0 : WIDTH_OF_VALUES,
		.now = (flags & FORMAT_RESULTS ? call->end : call->start) + view->wall_offset,
	};
	bool is_styled = view->options.full || view->options.form != LIVE_JSON;

	if (!payload.size || view->options.no_values)
		return NULL;
	view->text.size = 0;
	format_values(view->decoder, call->function, payload,
		      flags | (view->options.arg_names ? FORMAT_NAMES : 0),
		      is_styled ? &style : NULL, &view->text);
	return view->text.size ? buffer_text(&view->text) : NULL;
}

static const char *time_of_day(struct live_view *view, uint64_t time)
{
	time_t second = (time_t)((time + view->wall_offset) / NS_PER_SECOND);
	struct tm parts;

	if (second != view->spelled_second && localtime_r(&second, &parts))
		strftime(view->time_of_day, sizeof(view->time_of_day), "%T", &parts);
	view->spelled_second = second;
	return view->time_of_day;
}

static struct live_function *live_function_of(struct live_view *view, const struct live_call *call)
{
	while (view->functions.count <= call->function)
		vector_push(&view->functions, (struct live_function){ 0 });

	struct live_function *function = &view->functions.items[call->function];
	struct buffer name = { 0 };

	if (!function->name) {
		go_add_short_name(&name, call->name);
		function->name = buffer_text(&name);
	}
	return function;
}

static void print_line(struct live_view *view, const struct live_call *call)
{
	struct output *out = view->out;
	const char *values = values_text(view, call, 0);

	if (!view->shown)
		output_printf(out, "# %-13s %9s %*s   FUNCTION\n", "ENDED",
			      call->goid ? "GOROUTINE" : "TID", DURATION_WIDTH, "DURATION");
	output_printf(out, "%s.%06" PRIu64 " [%7" PRIu64 "] ", time_of_day(view, call->end),
		      (call->end + view->wall_offset) % NS_PER_SECOND / NS_PER_US,
		      call->goid ? call->goid : call->tid);
	output_duration(out, call->end - call->start);
	output_printf(out, " | %s(%s)", live_function_of(view, call)->name, values ? values : "");
	if ((values = values_text(view, call, FORMAT_RESULTS | FORMAT_GROUPED)))
		output_printf(out, " = %s", values);
	if (exit_marks[call->exit])
		output_printf(out, "; /* %s */\n", exit_marks[call->exit]);
	else
		output_text(out, ";\n");
}

static void print_json_text(struct output *out, const char *key, const char *text)
{
	if (!text)
		return;
	output_printf(out, ",\"%s\":", key);
	output_json(out, text);
}

static void print_json(struct live_view *view, const struct live_call *call)
{
	struct output *out = view->out;

	output_printf(out, "{\"type\":\"call\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, call->pid,
		      call->tid);
	if (call->goid)
		output_printf(out, ",\"goid\":%" PRIu64, call->goid);
	print_json_text(out, "name", call->name);
	output_printf(out, ",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"duration\":%" PRIu64 "%s",
		      call->start, call->end, call->end - call->start,
		      dump_json_exit_fields(call->exit));
	print_json_text(out, "args", values_text(view, call, 0));
	print_json_text(out, "results", values_text(view, call, FORMAT_RESULTS));
	output_text(out, "}\n");
}

static void count_call(struct live_view *view, const struct live_call *call)
{
	struct live_function *function = live_function_of(view, call);

	if (call->exit == EXIT_OPEN || call->exit == EXIT_LOST)
		function->cut_short++;
	else
		histogram_add(&function->durations, call->end - call->start);
}

/* The first value that the condition names and the function lacks, or NULL. */
static const char *lacking_value(const struct live_view *view, uint32_t function)
{
	const char *path;

	for (size_t i = 0; (path = condition_path(view->condition, i)); i++)
		if (!value_path_applies(path, view->decoder, function))
			break;
	return path;
}

static bool meets_condition(struct live_view *view, const struct live_call *call)
{
	enum truth truth =
		condition_test(view->condition, view->decoder,
			       &(struct call_values){ call->function, call->args, call->results });
	/* A misspelt name would otherwise look like a quiet program. */
	const char *lacking = view->seen == 1 ? lacking_value(view, call->function) : NULL;

	if (lacking)
		view->say("--where: %s has no recorded value named %s; probe --arg-names shows the "
			  "names",
			  call->name, lacking);
	view->has_related_call |= truth != TRUTH_UNRELATED;
	return truth == TRUTH_TRUE;
}

static void take_call(void *context, const struct live_call *call)
{
	static void (*const forms[])(struct live_view *, const struct live_call *) = {
		[LIVE_LINES] = print_line,
		[LIVE_JSON] = print_json,
		[LIVE_HISTOGRAMS] = count_call,
	};
	struct live_view *view = context;
	struct output *out = view->out;

	view->seen++;
	if (out->is_closed || (view->condition && !meets_condition(view, call)) ||
	    call->end - call->start < view->shortest)
		return;
	forms[view->options.form](view, call);
	view->shown++;
	if (out->next - out->start >= FLUSH_THRESHOLD)
		output_flush(out);
}

static void print_histograms(struct live_view *view, uint64_t now)
{
	bool has_calls = false;

	output_printf(view->out, "# %s, the last %s\n", time_of_day(view, now),
		      brief_time(now - view->interval_start).text);
	vector_for_each(function, &view->functions) {
		if (!function->durations.count && !function->cut_short)
			continue;
		latency_print_histogram(view->out, function->name, &function->durations,
					function->cut_short);
		output_char(view->out, '\n');
		histogram_free(&function->durations);
		function->cut_short = 0;
		has_calls = true;
	}
	if (!has_calls)
		output_text(view->out, "no calls\n\n");
	view->interval_start = now;
}

/* Without a call to print, no failed write would tell of it. */
static bool has_reader_left(const struct output *out)
{
	struct pollfd wanted = { .fd = out->descriptor };

	return out->is_closed || (poll(&wanted, 1, 0) > 0 && wanted.revents & (POLLERR | POLLHUP));
}

static bool take_turn(void *context, uint64_t now)
{
	struct live_view *view = context;

	if (!view->interval_start)
		view->interval_start = now;
	if (view->options.interval && now - view->interval_start >= view->options.interval)
		print_histograms(view, now);
	output_flush(view->out);
	view->out->is_closed = has_reader_left(view->out);
	return !view->out->is_closed;
}

struct live_view *live_view_create(const struct live_view_options *options, struct output *out,
				   void (*say)(const char *format, ...), struct error *error)
{
	const struct filter_options *filters = &options->filters;
	struct live_view view = { .options = *options,
				  .out = out,
				  .say = say,
				  .wall_offset = clock_time(CLOCK_REALTIME) - monotonic_time() };

	if (filters->time && !parse_time(filters->time, &view.shortest)) {
		error_set(error, "-t: '%s' is not a time; write one like 1.5ms", filters->time);
		return NULL;
	}
	if (filters->where.count && !(view.condition = condition_parse(&filters->where, error)))
		return NULL;

	struct live_view *kept = xmemdup(&view, sizeof(view));

	kept->decoder = value_decoder_create(look_up, kept);
	return kept;
}

struct call_observer live_view_observer(struct live_view *view)
{
	return (struct call_observer){ .wants = wants,
				       .on_call = take_call,
				       .on_attachment = keep_attachment,
				       .on_idle = take_turn,
				       .context = view };
}

bool live_view_finish(struct live_view *view, struct error *error)
{
	if (view->options.form == LIVE_HISTOGRAMS && view->interval_start)
		print_histograms(view, monotonic_time());
	output_flush(view->out);
	if (view->condition && view->seen && !view->has_related_call)
		return fail(error,
			    "--where was never tested: no call had the values that it names");
	if (view->shown || view->out->is_closed)
		return true;
	if (view->seen)
		view->say("-t or --where left out all %" PRIu64 " call%s", view->seen,
			  plural(view->seen));
	else
		view->say("no matching call was made");
	return true;
}

void live_view_free(struct live_view *view)
{
	if (!view)
		return;
	for (size_t kind = 0; kind < COUNT_OF(view->attachments); kind++) {
		map_for_each(entry, &view->attachments[kind]) {
			buffer_free(entry->pointer);
			free(entry->pointer);
		}
		map_free(&view->attachments[kind]);
	}
	vector_for_each(function, &view->functions) {
		free(function->name);
		histogram_free(&function->durations);
	}
	vector_free(&view->functions);
	buffer_free(&view->text);
	value_decoder_free(view->decoder);
	condition_free(view->condition);
	free(view);
}
