/* A run is the goroutine that calls the test's function, and all that it starts. */
#include "utils/show/analysis/test_runs.h"

#include "utils/program/go/runtime_names.h"
#include "utils/show/analysis/visit.h"

enum role {
	IS_TEST = 1 << 0,
	FAILS = 1 << 1,
};

struct search {
	uint8_t *functions, *tasks; /* their roles */
};

static void start(void *context, void *state)
{
	*(struct search *)state = *(struct search *)context;
}

static void visit_call(void *state, const struct call *call)
{
	struct search *search = state;

	search->tasks[call->task] |= search->functions[call->function];
	/* It has crashed the program, or timed out. */
	if ((search->functions[call->function] & IS_TEST) && call->exit == EXIT_OPEN)
		search->tasks[call->task] |= FAILS;
}

static void merge(void *context UNUSED, void *state UNUSED)
{
}

/* A subtest stands for the test that it is in. */
static bool is_test(const char *function, const char *test)
{
	size_t length = strcspn(test, "/"), whole = strlen(function);

	return whole >= length && !strncmp(function + whole - length, test, length) &&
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

		search.functions[id] =
			(is_test(name, test) ? IS_TEST : 0) | (go_fails_test(name) ? FAILS : 0);
	}
	visit_trace(trace, &(struct visit){ .state_size = sizeof(search),
					    .context = &search,
					    .start = start,
					    .call = visit_call,
					    .merge = merge,
					    .one_thread = true });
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
		++*(fails ? &runs->failed : &runs->passed);
		runs->numbers[fails] =
			firsts[fails] ? runs->numbers[fails] : runs->passed + runs->failed;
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
