/*
 * Finds the functions that are tied to Go's runtime though nothing in their own records says so.
 * What gc's runtime calls runs wherever it does: in a signal handler, without a goroutine, or
 * before the thread is set up. Inlining hides most such calls, and -l brings them back.
 */
#include "utils/program/go/pclntab.h"
#include "utils/program/go/runtime.h"

struct search {
	struct binary *binary;
	const struct code_function *functions;
	size_t count;
	uint8_t *ties; /* enum go_tie, one for each function */
	VECTOR(const struct code_function *) pending;
};

static struct machine_code code_of(const struct search *search,
				   const struct code_function *function)
{
	return binary_code(search->binary, function->address, function->size);
}

/* Bytes that only look like a call hardly ever name an entry, and then err on the safe side. */
static const struct code_function *entered_at(const struct search *search, uint64_t address)
{
	const struct code_function *function = binary_function_at(search->binary, address);

	return function && function->address == address ? function : NULL;
}

static bool checks_its_stack(const struct search *search, const struct code_function *function)
{
	struct machine_code code = code_of(search, function);

	for (uint64_t target; (target = next_transfer_target(&code));) {
		const struct code_function *callee = entered_at(search, target);

		if (callee && starts_with(callee->symbol, "runtime.morestack"))
			return true;
	}
	return false;
}

/* The runtime calls only the standard library, which is the main module only in its own tests. */
static bool may_be_standard(const struct binary *binary, const struct code_function *function)
{
	const char *name = function->symbol;

	if (binary->pclntab && !binary->pclntab->has_test_files &&
	    (function->flags & CODE_MAIN_MODULE))
		return false;
	return !starts_with(name, "main.") &&
	       !memchr(name, '.', MIN(strcspn(name, "/"), go_package_length(name)));
}

/* `code` is whole functions. In the child of a fork every stack check fails, so none is run. */
static void tie_callees(struct search *search, struct machine_code code, enum go_tie tie)
{
	const struct machine_code whole = code;

	for (uint64_t target; (target = next_transfer_target(&code));) {
		const struct code_function *callee =
			target - whole.address < whole.size ? NULL : entered_at(search, target);

		if (!callee || (callee->flags & CODE_RUNTIME) ||
		    search->ties[callee - search->functions] ||
		    !may_be_standard(search->binary, callee) ||
		    (tie == GO_TIE_FORK && checks_its_stack(search, callee)))
			continue;
		search->ties[callee - search->functions] = tie;
		vector_push(&search->pending, callee);
	}
}

static void tie_all_reached(struct search *search, struct machine_code code, enum go_tie tie)
{
	tie_callees(search, code, tie);
	while (search->pending.count)
		tie_callees(search, code_of(search, search->pending.items[--search->pending.count]),
			    tie);
}

static void find_gc_ties(struct search *search)
{
	const struct code_function *functions = search->functions;
	struct binary_symbol forks;

	/* A run of functions is searched as one, which spares looking up the calls within it. */
	for (size_t first = 0, end = 0; first < search->count; first = ++end) {
		while (end < search->count && (functions[end].flags & CODE_RUNTIME))
			end++;
		if (end == first)
			continue;

		uint64_t start = functions[first].address;
		uint64_t size = functions[end - 1].address + functions[end - 1].size - start;

		tie_all_reached(search, binary_code(search->binary, start, size), GO_TIE_CALLED);
	}
	if (binary_find_symbol(search->binary, "syscall.forkAndExecInChild1", &forks))
		tie_all_reached(search, binary_code(search->binary, forks.address, forks.size),
				GO_TIE_FORK);
}

/* Marks the short runs of other names between the runtime's, from `index` on in one direction. */
static void tie_neighbours(struct search *search, size_t index, int step)
{
	const size_t longest_run = 48;
	size_t run = 0;

	for (index += step; index < search->count && run <= longest_run; index += step) {
		const char *symbol = search->functions[index].symbol;

		/* The last function of a package. */
		if (ends_with(symbol, "..import"))
			break;
		if (!starts_with(symbol, "runtime.")) {
			run++;
			continue;
		}
		for (; run; run--)
			search->ties[index - step * run] = GO_TIE_DEFINED;
	}
}

/*
 * gccgo compiles package runtime into one object, so what that defines under other packages' names
 * lies among its own functions. No flag of the user's changes what libgo's runtime calls.
 */
static void find_gccgo_ties(struct search *search)
{
	struct binary_symbol found;
	const struct code_function *known =
		binary_find_symbol(search->binary, "runtime.execute", &found)
			? entered_at(search, found.address)
			: NULL;

	if (!known)
		return;
	tie_neighbours(search, known - search->functions, -1);
	tie_neighbours(search, known - search->functions, 1);
}

enum go_tie go_tie_of(struct binary *binary, const struct code_function *function)
{
	struct search search = { .binary = binary };
	enum runtime runtime = binary->info.runtime;

	if (function->flags & CODE_RUNTIME)
		return GO_TIE_DEFINED;
	if (runtime == RUNTIME_C || !may_be_standard(binary, function))
		return GO_TIE_NONE;
	search.functions = binary_functions(binary, &search.count);
	if (!binary->go_ties) {
		binary->go_ties = search.ties = binary_own(binary, xcalloc(search.count, 1));
		(runtime == RUNTIME_GC ? find_gc_ties : find_gccgo_ties)(&search);
		vector_free(&search.pending);
	}
	return binary->go_ties[function - search.functions];
}
