/* What all reading commands do around their view. */
#include "cmds/reading.h"

#include <signal.h>
#include <unistd.h>

#include "cmds/common_options.h"
#include "cmds/filter_options.h"
#include "cmds/shown_values.h"
#include "utils/base/private_file.h"
#include "utils/show/analysis/unmatched.h"
#include "utils/show/text/events.h"
#include "utils/show/text/gauges.h"
#include "utils/trace/open.h"

#define UFTRACE_DIRECTORY "uftrace.data"

struct display_options {
	enum name_style name_style;
	bool srcline, no_args, arg_names, full, raw_times;
};

static const char *const name_styles[] = { "simple", "full", "no", NULL };

#define DISPLAY(name, value, store, field)                                                         \
	OPTION(name, 0, value, store, struct display_options, field)

static const struct option_spec display_options[] = {
	{ DISPLAY("srcline", NULL, store_flag, srcline), "show source files and lines" },
	{ DISPLAY("demangle", "STYLE", store_choice, name_style),
	  "C++ names without or with their parameters, or any name as its symbol", name_styles },
	{ DISPLAY("arg-names", NULL, store_flag, arg_names),
	  "show the names of arguments and results" },
	{ DISPLAY("full", NULL, store_flag, full),
	  "show all that was recorded of values, in place of summaries" },
	{ DISPLAY("no-args", NULL, store_flag, no_args), "hide arguments and results" },
	{ DISPLAY("raw-times", NULL, store_flag, raw_times),
	  "give totals as they were clocked, with tracer's own cost in them" },
};

const struct option_group display_group = {
	OPTION_GROUP("Display", display_options, struct display_options),
};

static struct view *open_view(struct reading *reading, const char *directory,
			      const struct filter *filter, struct error *error)
{
	const struct display_options *given =
		invocation_options(reading->invocation, &display_group);
	struct display_options display = given ? *given : (struct display_options){ 0 };
	struct trace *trace = trace_open(directory, filter, error);

	if (!trace)
		return NULL;
	if (display.raw_times)
		trace_keep_clocked_times(trace);
	trace_set_progress(trace, output_progress, &reading->out);

	struct view view = { .directory = directory,
			     .trace = trace,
			     .names = names_create(trace, display.name_style),
			     .filter = reading->filter,
			     .out = &reading->out,
			     .srcline = display.srcline,
			     .no_args = display.no_args,
			     .arg_names = display.arg_names,
			     .full = display.full,
			     .values = trace_value_decoder(trace),
			     .show_noise = given_filters(reading->invocation).show_noise };

	return xmemdup(&view, sizeof(view));
}

struct view *reading_open(struct reading *reading, const char *directory, struct error *error)
{
	struct filter *filter =
		reading->where ? where_add_filter(reading->where, error) : reading->applied;
	struct view *view = filter ? open_view(reading, directory, filter, error) : NULL;

	if (!view)
		return NULL;
	vector_push(&reading->views, view);
	if (reading->where)
		where_apply(reading->where, view->trace);
	return view;
}

bool reading_check_value(const struct reading *reading, const char *option, const char *path,
			 struct error *error)
{
	bool is_known = false;

	vector_for_each(view, &reading->views) {
		if (trace_check_value_path((*view)->trace, option, path, error))
			is_known = true;
		else
			view_note(*view, "%s", error->message);
	}
	return is_known;
}

struct view *reading_reopen_unfiltered(struct reading *reading, const struct view *view,
				       bool keeps_dropping, struct error *error)
{
	struct filter_options given = given_filters(reading->invocation);
	struct filter_options kept = { .show_noise = view->show_noise, .match = given.match };

	if (keeps_dropping) {
		kept.notrace = given.notrace;
		kept.hide = given.hide;
	}
	reading->no_filter = filter_create(&kept, error);
	if (reading->no_filter)
		reading->whole = open_view(reading, view->directory, reading->no_filter, error);
	return reading->whole;
}

static bool matches_some_call(const struct reading *reading, const struct filter *filter,
			      size_t index)
{
	vector_for_each(view, &reading->views) {
		const struct trace *trace = (*view)->trace;

		for (size_t id = 1; id <= trace_summary(trace)->functions; id++)
			if (trace_function_was_called(trace, id) &&
			    filter_pattern_matches(filter, index, trace_function(trace, id)))
				return true;
	}
	return false;
}

bool *reading_find_operand(struct reading *reading, struct view *view, struct error *error)
{
	const char *text = reading->invocation->operands[0];
	struct filter *operand = filter_create(
		&(struct filter_options){ .only = { .items = &text, .count = 1 },
					  .match = given_filters(reading->invocation).match },
		error);

	if (!operand)
		return NULL;

	bool *matches = functions_matching(view->trace, operand);

	for (size_t i = 0; i < filter_pattern_count(operand); i++) {
		const struct pattern *pattern = filter_pattern_at(operand, i)->pattern;
		struct buffer why = { 0 };

		if (matches_some_call(reading, operand, i)) {
			explain_partly_inlined(view->trace, pattern, &why);
		} else {
			buffer_printf(&why, "%s matches no call: ", pattern_text(pattern));
			explain_unmatched(view->trace, pattern, &why);
		}
		if (!matches)
			error_set(error, "%s", buffer_text(&why));
		else if (why.size)
			view_note(view, "%s", buffer_text(&why));
		buffer_free(&why);
	}
	filter_free(reading->operand);
	reading->operand = operand;
	return matches;
}

/* Returns whether it said anything. */
static bool say_about_patterns(const struct reading *reading)
{
	bool has_spoken = false;

	for (size_t i = 0; i < filter_pattern_count(reading->filter); i++) {
		const struct filter_pattern *pattern = filter_pattern_at(reading->filter, i);
		/* A recording that obeyed -N, -H or -T may well hold no call of what they name. */
		bool expects_calls = reading->applied == reading->filter ||
				     !strcmp(pattern->option, "-F") ||
				     !strcmp(pattern->option, "-C");
		struct buffer text = { 0 };
		struct trace *trace = reading->views.items[0]->trace;
		bool is_worth_saying;

		if (matches_some_call(reading, reading->filter, i))
			is_worth_saying = !pattern->is_location &&
					  explain_partly_inlined(trace, pattern->pattern, &text);
		else
			is_worth_saying =
				explain_unmatched_filter(trace, pattern, &text) || expects_calls;
		if (is_worth_saying)
			command_say("%s", buffer_text(&text));
		has_spoken |= is_worth_saying;
		buffer_free(&text);
	}
	return has_spoken;
}

static void say_about(const struct reading *reading, const struct view *view, const char *sentence)
{
	if (reading->views.count > 1)
		command_say("%s: %s", view->directory, sentence);
	else
		command_say("%s", sentence);
}

static void say_how_it_was_filtered(const struct reading *reading, const struct view *view)
{
	char *sentence = describe_recording_filter(view->trace);

	if (sentence)
		say_about(reading, view, sentence);
	free(sentence);
}

static void say_what_was_not_recorded(const struct reading *reading, const struct view *view)
{
	char *sentences[] = { describe_missing_gauges(view), describe_missing_events(view) };

	for (size_t i = 0; i < COUNT_OF(sentences); i++) {
		if (sentences[i])
			say_about(reading, view, sentences[i]);
		free(sentences[i]);
	}
}

static void note_other_program(const struct reading *reading)
{
	const char *named = reading->invocation->named_program;
	struct view *view = reading->views.items[0];

	if (!named)
		return;

	char *target = realpath(named, NULL);
	const char *traced = program_name(view->trace);

	if (strcmp(file_base_name(named), traced) != 0 &&
	    (!target || strcmp(file_base_name(target), traced) != 0))
		view_note(view, "%s is a trace of %s, not of %s; -d names another", view->directory,
			  traced, named);
	free(target);
}

static bool caveat_matters(const struct reading *reading, const struct trace *trace,
			   const char *caveat)
{
	text_list names = { 0 };
	bool matters = reading->says_every_caveat || !trace_caveat_is_gap(trace, caveat, &names) ||
		       filter_asks_for_any(reading->filter, trace, &names) ||
		       (reading->operand && filter_asks_for_any(reading->operand, trace, &names));

	vector_free(&names);
	return matters;
}

static void note_coarse_clock(struct view *view)
{
	const uint64_t least_notable = 20;
	const char *fact = trace_fact(view->trace, CLOCK_STEP_FACT);
	uint64_t step = fact ? strtoull(fact, NULL, 10) : 0;

	if (step >= least_notable)
		view_note(view,
			  "the clock moved in steps of %s, so each time may be off by that much; "
			  "sums of many are not",
			  brief_time(step).text);
}

void reading_note_doubts(struct reading *reading)
{
	if (reading->has_noted_doubts)
		return;
	reading->has_noted_doubts = true;
	vector_for_each(view, &reading->views) {
		note_coarse_clock(*view);
		if (reading->where)
			view_note_and_free(*view,
					   where_describe_doubt(reading->where, (*view)->trace));
	}
}

/* After the output, where the pager cannot wipe it and walks have found all the damage. */
static void say_notes(struct reading *reading)
{
	/* The recorder has just said its caveats itself. */
	bool repeats_caveats = reading->applied == reading->filter;
	bool is_explained = say_about_patterns(reading);

	note_missing_values(reading);
	note_other_program(reading);
	reading_note_doubts(reading);
	vector_for_each(view, &reading->views) {
		const char *fault = trace_selection_fault((*view)->trace);

		if (fault)
			say_about(reading, *view, fault);
		else if ((*view)->came_out_empty && !is_explained)
			command_say("%s", trace_summary((*view)->trace)->calls
						  ? "the filters leave no call"
						  : "the trace holds no call");
		if (repeats_caveats || (*view)->came_out_empty)
			say_how_it_was_filtered(reading, *view);
		if (reading->applied == reading->filter)
			say_what_was_not_recorded(reading, *view);
		vector_for_each(note, &(*view)->notes)
			say_about(reading, *view, *note);
		vector_for_each(caveat, trace_caveats((*view)->trace))
			if (repeats_caveats && caveat_matters(reading, (*view)->trace, *caveat))
				say_about(reading, *view, *caveat);
		vector_for_each(damage, trace_damage((*view)->trace))
			say_about(reading, *view, *damage);
	}
}

static void close_view(struct view *view)
{
	vector_for_each(note, &view->notes)
		free(*note);
	vector_free(&view->notes);
	value_decoder_free(view->values);
	view_free_texts(view);
	names_free(view->names);
	trace_close(view->trace);
	free(view);
}

void reading_close_last(struct reading *reading)
{
	close_view(reading->views.items[--reading->views.count]);
}

static bool create_filters(struct reading *reading, bool was_filtered, struct error *error)
{
	struct filter_options given = given_filters(reading->invocation);
	struct filter_options selection = given_selection(reading->invocation);

	reading->applied = reading->filter = filter_create(&given, error);
	if (reading->filter && was_filtered)
		reading->applied = filter_create(&selection, error);
	if (!reading->applied || !given.where.count)
		return reading->applied;
	reading->where = where_create(was_filtered ? &selection : &given, error);
	return reading->where;
}

static bool open_all(struct reading *reading, const text_list *directories, struct error *error)
{
	const char *path;

	vector_for_each(directory, directories)
		if (!reading_open(reading, *directory, error))
			return false;
	for (size_t i = 0; reading->where && (path = where_path(reading->where, i)); i++)
		if (!reading_check_value(reading, "--where", path, error))
			return false;
	return true;
}

static bool begin_output(struct reading *reading, struct private_file *file, const char *path,
			 struct error *error)
{
	const struct common_options *common = common_options(reading->invocation);

	if (!path) {
		output_begin(&reading->out, common->color, !common->no_pager);
		return true;
	}
	if (!private_file_open(file, path, error))
		return false;
	output_begin_on(&reading->out, file->descriptor, common->color, false);
	signal(SIGXFSZ, SIG_IGN);
	return true;
}

/* A file that is not whole leaves the old one in place. */
static bool end_output(struct reading *reading, struct private_file *file, bool is_whole,
		       struct error *error)
{
	bool is_written = output_end(&reading->out, error);

	if (!file->path)
		return is_written;
	if (is_whole && is_written)
		return private_file_keep(file, error);
	if (!is_written)
		error_set(error, "cannot write %s: %s; name another file with -o", file->path,
			  strerror(reading->out.write_error));
	private_file_discard(file);
	return is_written;
}

/* What a command does with the traces of a suite. */
enum suite_use {
	SUITE_REFUSED,
	SUITE_TOGETHER,
	SUITE_IN_TURN,
	SUITE_JOINED, /* in turn, with nothing between */
};

/* Each trace has only some of the functions, so this fails only if the job fails for all. */
static bool run_in_turn(struct reading *reading, reading_job *job, bool has_headings,
			struct error *error)
{
	__typeof__(reading->views) all = reading->views;
	bool any = false;

	vector_for_each(view, &all) {
		if (has_headings && view != all.items)
			output_char(&reading->out, '\n');
		if (has_headings)
			output_printf(&reading->out, "# %s\n", (*view)->directory);
		reading->views = (__typeof__(all)){ view, 1, 1 };
		any |= job(reading, *view, error);
		(*view)->came_out_empty = false;
		if (reading->whole)
			close_view(reading->whole);
		filter_free(reading->no_filter);
		reading->whole = NULL;
		reading->no_filter = NULL;
	}
	reading->views = all;
	return any;
}

static int run_traces(const struct invocation *invocation, const text_list *directories,
		      bool was_filtered, const char *path, reading_job *job, enum suite_use use)
{
	struct reading reading = { .invocation = invocation };
	struct private_file file = { 0 };
	struct error error, output_error;

	if (!begin_output(&reading, &file, path, &error))
		return command_fail(&error);

	bool ok = create_filters(&reading, was_filtered, &error) &&
		  open_all(&reading, directories, &error) &&
		  (use >= SUITE_IN_TURN && directories->count > 1
			   ? run_in_turn(&reading, job, use == SUITE_IN_TURN, &error)
			   : job(&reading, reading.views.items[0], &error));
	bool is_written = end_output(&reading, &file, ok, &output_error);

	if (ok && is_written)
		say_notes(&reading);
	vector_for_each(open, &reading.views)
		close_view(*open);
	vector_free(&reading.views);
	if (reading.whole)
		close_view(reading.whole);
	where_free(reading.where);
	filter_free(reading.operand);
	filter_free(reading.no_filter);
	if (reading.applied != reading.filter)
		filter_free(reading.applied);
	filter_free(reading.filter);
	return ok && is_written ? EXIT_SUCCESS : command_fail(ok ? &output_error : &error);
}

static const char *default_directory(void)
{
	return access(DEFAULT_DIRECTORY, F_OK) && !access(UFTRACE_DIRECTORY, F_OK)
		       ? UFTRACE_DIRECTORY
		       : DEFAULT_DIRECTORY;
}

static void free_paths(text_list *paths)
{
	vector_for_each(path, paths)
		free((char *)*path);
	vector_free(paths);
}

static int refuse_suite(const char *what, const text_list *members, size_t first)
{
	command_say(
		"%s takes one trace, and there are %zu, one for each package; name one, such as %s",
		what, members->count - first, members->items[first]);
	return EXIT_FAILURE;
}

int reading_run_several(const struct invocation *invocation, const char *last, reading_job *job)
{
	text_list directories = { 0 };

	vector_for_each(given, &common_options(invocation)->directories)
		trace_list_members(*given, &directories);
	if (!directories.count)
		trace_list_members(default_directory(), &directories);

	size_t before_last = directories.count;

	if (last)
		trace_list_members(last, &directories);

	int status =
		directories.count > before_last + 1
			? refuse_suite("--diff", &directories, before_last)
			: run_traces(invocation, &directories, false, NULL, job, SUITE_TOGETHER);

	free_paths(&directories);
	return status;
}

static int run_directory(const struct invocation *invocation, const char *directory,
			 bool was_filtered, const char *path, reading_job *job, enum suite_use use)
{
	text_list members = { 0 };

	trace_list_members(directory, &members);

	int status = members.count > 1 && use == SUITE_REFUSED
			     ? refuse_suite("this output", &members, 0)
			     : run_traces(invocation, &members, was_filtered, path, job, use);

	free_paths(&members);
	return status;
}

static int run_given(const struct invocation *invocation, const char *path, reading_job *job,
		     enum suite_use use)
{
	const text_list *given = &common_options(invocation)->directories;

	if (given->count <= 1)
		return run_directory(invocation,
				     given->count ? given->items[0] : default_directory(), false,
				     path && strcmp(path, "-") != 0 ? path : NULL, job, use);
	command_say(
		"%s reads one trace; only report takes -d more than once, and not with --errors",
		invocation->command->name);
	return EXIT_FAILURE;
}

int reading_run_into(const struct invocation *invocation, const char *path, reading_job *job,
		     bool can_be_joined)
{
	return run_given(invocation, path, job, can_be_joined ? SUITE_JOINED : SUITE_REFUSED);
}

int reading_run(const struct invocation *invocation, reading_job *job)
{
	return run_given(invocation, NULL, job, SUITE_IN_TURN);
}

int reading_run_recorded(const struct invocation *invocation, const char *directory,
			 reading_job *job)
{
	return run_directory(invocation, directory, true, NULL, job, SUITE_IN_TURN);
}
