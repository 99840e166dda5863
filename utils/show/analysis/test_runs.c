/* A run is the goroutine that calls the test's function, and all that it starts. */
#include "utils/show/analysis/test_runs.h"

#include "utils/base/text.h"
#include "utils/program/go/runtime_names.h"

enum role {
	IS_TEST = 1 << 0,
	FAILS = 1 << 1,
	SKIPS = 1 << 2,
};

struct search {
	uint8_t *functions, *tasks; /* their roles */
};

static bool is_test(const char *function, const char *test)
{
	size_t length = strlen(test), whole = strlen(function);

	return ends_with(function, test) &&
	       (whole == length || strchr("./", function[whole - length - 1]));
}

bool trace_has_test(const struct trace *trace, const char *test)
{
	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++)
		if (trace_function_was_called(trace, id) &&
		    is_test(trace_function(trace, id)->name, test))
			return true;
	return false;
}

static struct search find_roles(struct trace *trace, const char *test)
{
	const struct trace_summary *summary = trace_summary(trace);
	struct search search = { xcalloc((size_t)summary->functions + 1, 1),
				 xcalloc((size_t)summary->tasks + 1, 1) };

	for (uint32_t id = 1; id <= summary->functions; id++) {
		const char *name = trace_function(trace, id)->name;

		search.functions[id] = (is_test(name, test) ? IS_TEST : 0) |
				       (go_fails_test(name) ? FAILS : 0) |
				       (go_skips_test(name) ? SKIPS : 0);
	}

	struct trace_walk *walk = trace_walk_begin(
		trace, &(struct walk_options){ .order = WALK_AS_STORED, .unfiltered = true });

	for (const struct step *step; (step = trace_walk_next(walk));) {
		uint8_t role = step->kind == STEP_ENTRY ? search.functions[step->call.function] : 0;

		/* A test that never returned has crashed the program, or timed out. */
		search.tasks[step->task] |=
			role | ((role & IS_TEST) && step->call.exit == EXIT_OPEN ? FAILS : 0);
	}
	trace_walk_end(walk);
	return search;
}

void test_runs_find(struct test_runs *runs, struct trace *trace, const char *test)
{
	size_t count = (size_t)trace_summary(trace)->tasks + 1;
	struct search search = find_roles(trace, test);
	uint32_t *run_of = xcalloc(count, sizeof(*run_of)), firsts[2] = { 0 };

	*runs = (struct test_runs){ 0 };
	for (uint32_t id = 1; id < count; id++) {
		run_of[id] = run_of[trace_task(trace, id)->info.parent];
		run_of[id] = !run_of[id] && (search.tasks[id] & IS_TEST) ? id : run_of[id];
		search.tasks[run_of[id]] |= search.tasks[id] & FAILS;
	}
	for (uint32_t id = 1; id < count; id++) {
		bool fails = search.tasks[id] & FAILS;

		if (run_of[id] != id)
			continue;
		if (!fails && (search.tasks[id] & SKIPS)) {
			runs->skipped++;
			continue;
		}
		++*(fails ? &runs->failed : &runs->passed);
		runs->numbers[fails] = firsts[fails] ? runs->numbers[fails]
						     : runs->passed + runs->failed + runs->skipped;
		firsts[fails] = firsts[fails] ? firsts[fails] : id;
	}
	for (int side = 0; side < 2; side++) {
		runs->members[side] = xcalloc(count, sizeof(bool));
		for (uint32_t id = 1; id < count; id++)
			runs->members[side][id] = run_of[id] && run_of[id] == firsts[side];
	}
	free(run_of);
	free(search.functions);
	free(search.tasks);
}
