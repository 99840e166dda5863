/* Random recordings come back as they were written, by every way of reading them. */
#include "tests/unit/listing.h"
#include "utils/trace/filter/filter.h"

static void check_order_of_time(struct trace *trace, const listing *wanted)
{
	listing lines = list_walk(trace, (struct walk_options){ 0 });

	for (size_t i = 1; i < lines.count; i++)
		CHECK(lines.items[i - 1].time <= lines.items[i].time);
	sort_by_task(&lines);
	check_listing("by time", lines, wanted);
}

static void check_leaves(struct trace *trace)
{
	struct trace_walk *walk =
		trace_walk_begin(trace, &(struct walk_options){ .order = WALK_BY_TASK });
	struct step last = { .kind = STEP_EXIT };

	for (const struct step *step; (step = trace_walk_next(walk)); last = *step)
		if (last.kind == STEP_ENTRY && step->kind == STEP_EXIT &&
		    step->time - last.time < 100)
			CHECK(last.is_leaf);
	trace_walk_end(walk);
}

/* Waits carry no start in a listing, so the script says which of them reach into the range. */
static bool is_in_range(const struct script *script, const struct line *line,
			struct walk_options options)
{
	if (options.task && line->task != options.task)
		return false;
	if (line->kind != STEP_EVENT)
		return line->end >= options.from && line->start <= options.to;
	if (line->time <= options.to)
		return line->time >= options.from;
	vector_for_each(action, &script->actions)
		if (action->kind == DO_EVENT && action->time == line->time) {
			const struct task_event *event = &action->event;

			return event->kind == EVENT_WAIT &&
			       event->time - event->wait.blocked - event->wait.runnable <=
				       options.to;
		}
	return false;
}

/* Keeps what does not depend on where the range cuts a call. */
static void blur(listing *lines, struct walk_options options)
{
	size_t kept = 0;

	vector_for_each(line, lines) {
		bool is_late = line->time > options.to;

		/* Of a task without open calls, only a walk of that task alone reads on. */
		if (line->kind == STEP_EVENT && is_late && !line->depth && !options.task)
			continue;
		if (line->kind == STEP_EXIT && (is_late || line->start < options.from))
			*line = (struct line){ line->task, .function = line->function,
					       .end = line->end, .exit = line->exit,
					       .path = line->path };
		lines->items[kept++] = *line;
	}
	lines->count = kept;
}

static void drop_late_pauses(const struct script *script, listing *lines,
			     struct walk_options options)
{
	size_t kept = 0;

	vector_for_each(line, lines)
		if (line->kind != STEP_EVENT || line->time <= options.to ||
		    is_in_range(script, line, options))
			lines->items[kept++] = *line;
	lines->count = kept;
}

static void check_range(struct trace *trace, const struct script *script, const listing *all)
{
	struct walk_options options = { .order = random_below(2),
					.from = SCRIPT_START +
						random_below(script->end - SCRIPT_START) };
	listing wanted = { 0 };

	options.to = options.from + random_below((script->end - SCRIPT_START) >> random_below(8));
	options.task = random_one_in(2) ? 1 + random_below(script->tasks) : 0;
	vector_for_each(line, all)
		if (is_in_range(script, line, options))
			vector_push(&wanted, *line);

	listing got = list_by_task(trace, options);

	vector_for_each(line, &got)
		if (line->kind == STEP_EXIT)
			CHECK_EQUAL(line->total,
				    MIN(line->end, options.to) - MAX(line->start, options.from));
	drop_late_pauses(script, &got, options);
	blur(&got, options);
	blur(&wanted, options);
	check_listing("range", got, &wanted);
	vector_free(&wanted);
}

static void check_tasks(struct trace *trace, const struct script *script)
{
	CHECK_EQUAL(trace_summary(trace)->tasks, script->tasks);
	vector_for_each(action, &script->actions) {
		const struct trace_task *task = trace_task(trace, action->task);

		if (action->kind == DO_BEGIN) {
			CHECK_EQUAL(task->info.goid, 1000 + action->task);
			CHECK_EQUAL(task->info.parent, action->parent);
			CHECK_EQUAL(task->pid, 77);
			CHECK(task->finished || task->end == script->end);
		} else if (action->kind == DO_END) {
			CHECK(task->finished && task->end == action->time);
		} else if (action->kind == DO_ENTER) {
			CHECK(trace_function_was_called(trace, action->function));
		}
	}
}

static void check_script(struct script_shape shape, int ranges)
{
	struct script script = random_script(shape);
	listing wanted = list_script(&script);

	record_script(&script, (struct trace_writer_options){ .directory = "trace" });

	struct trace *trace = open_trace("trace", NULL);

	check_order_of_time(trace, &wanted);
	check_listing("by task", list_walk(trace, (struct walk_options){ .order = WALK_BY_TASK }),
		      &wanted);
	check_visits(trace, &wanted);
	check_leaves(trace);
	check_tasks(trace, &script);
	while (ranges--)
		check_range(trace, &script, &wanted);
	CHECK(trace_summary(trace)->complete && !trace_damage(trace)->count);
	trace_close(trace);
	vector_free(&wanted);
	vector_free(&script.actions);
}

/* Without times, the steps of all tasks still come in the order they were written. */
static void check_untimed(struct script_shape shape)
{
	struct script script = random_script(shape);

	record_script(&script, (struct trace_writer_options){ .directory = "timed" });
	record_script(&script,
		      (struct trace_writer_options){ .directory = "untimed", .untimed = true });

	struct trace *timed = open_trace("timed", NULL), *untimed = open_trace("untimed", NULL);
	listing wanted = list_walk(timed, (struct walk_options){ 0 });
	listing got = list_walk(untimed, (struct walk_options){ 0 });

	CHECK_EQUAL(got.count, wanted.count);
	for (size_t i = 0; i < got.count; i++) {
		const struct line *a = &got.items[i], *b = &wanted.items[i];

		/* The calls left open all end at once. */
		if (b->time == script.end)
			break;
		CHECK(a->task == b->task && a->kind == b->kind && a->path == b->path &&
		      a->exit == b->exit);
		CHECK(a->args == b->args && a->results == b->results);
		CHECK(!a->time && !a->start && !a->end && !a->total && !a->waiting);
	}
	check_visits(untimed, &got);
	trace_close(timed);
	trace_close(untimed);
	vector_free(&got);
	vector_free(&wanted);
	vector_free(&script.actions);
}

static void count_call(void *state, const struct call *call)
{
	uint64_t *sums = state;

	sums[0]++;
	sums[1] += call->self;
	sums[2] += call->is_outermost;
	sums[3] = MAX(sums[3], call->depth);
}

/* A stack deeper than a block, of a function whose id needs more than 16 bits, and a long sleep. */
static void check_extremes(void)
{
	const uint64_t depth = 200000, hours = 5 * 3600000000000;
	struct script script = { .end = 0 };
	struct error error;
	struct filter *filter =
		filter_create(&(struct filter_options){ .depth = "999999" }, &error);
	struct trace_writer *writer = write_script(
		&script, (struct trace_writer_options){ .directory = "deep", .filter = filter });
	struct task_writer *task = trace_begin_task(writer, &(struct task_info){ .process = 1 });
	uint32_t function = 0;

	while (function < 70000)
		function = trace_add_function(writer, &(struct function_info){ .name = "wide" });
	for (uint64_t time = 1; time <= depth; time += 2)
		task_filter_steps(
			task,
			(struct call_step[]){ { time, function, 0 }, { time + 1, function, 0 } },
			2);
	CHECK(trace_writer_finish(writer, 1 + hours, &error));
	filter_free(filter);

	struct trace *trace = open_trace("deep", NULL);
	struct trace_walk *walk = trace_walk_begin(trace, &(struct walk_options){ 0 });
	const struct step *first = trace_walk_next(walk);
	uint64_t sums[4] = { 0 };

	CHECK(first->call.end == 1 + hours && first->call.exit == EXIT_OPEN);
	CHECK_TEXT(trace_function(trace, first->call.function)->name, "wide");
	trace_walk_end(walk);
	trace_visit_calls(trace,
			  &(struct call_visitor){ (void *[]){ sums }, 1, .call = count_call });
	CHECK(sums[0] == depth && sums[1] == hours && sums[2] == 1 && sums[3] == depth - 1);
	trace_close(trace);
}

int main(void)
{
	for (int round = 0; round < 40; round++)
		check_script(random_shape(1 + random_below(4000)), 8);
	for (int round = 0; round < 10; round++)
		check_untimed(random_shape(2000));
	/* Blocks that fill up by themselves, and more tasks than a page of the task table. */
	check_script((struct script_shape){ 280000, 3, 30, 5000, 1000000, 300 }, 1);
	check_script((struct script_shape){ 100000, 6000, 4, 2, 3000, 3 }, 0);
	check_extremes();
	return 0;
}
