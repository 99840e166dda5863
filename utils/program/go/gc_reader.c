/* Answers questions about gc's code from the pclntab. */
#include "utils/program/go/gc_build_info.h"
#include "utils/program/go/pclntab.h"

#define DEEPEST_INLINING 1024

static struct source_line function_source(struct binary *binary, uint64_t address)
{
	const struct pclntab *table = binary->pclntab;
	struct gc_function function;
	struct gc_inlined_call call;

	if (!pclntab_function_at(table, address, &function))
		return (struct source_line){ "", 0 };
	/* A function without a prologue may start with another's code. */
	for (int depth = 0; depth < DEEPEST_INLINING; depth++) {
		if (!pclntab_inlined_call(table, &function,
					  pclntab_inlined_at(table, &function, address), &call))
			break;
		address = call.call_address;
	}

	struct source_line source = pclntab_source(table, &function, address);

	if (function.start_line)
		source.line = function.start_line;
	return source;
}

static size_t frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
			size_t capacity)
{
	const struct pclntab *table = binary->pclntab;
	struct gc_function function;
	size_t count = 0;

	if (!pclntab_function_at(table, address, &function))
		return 0;
	for (bool inlined = true; inlined && count < capacity;) {
		struct gc_inlined_call call = { 0 };

		inlined = pclntab_inlined_call(
			table, &function, pclntab_inlined_at(table, &function, address), &call);
		frames[count++] =
			(struct source_frame){ inlined ? call.name : function.name,
					       pclntab_source(table, &function, address) };
		address = call.call_address;
	}
	return count;
}

static void visit_inlined(struct binary *binary, inlined_visitor *visit, void *context)
{
	const struct pclntab *table = binary->pclntab;
	struct map last_holder = { 0 }; /* a name's address -> the last function that it was in */
	struct gc_function function;
	struct gc_inlined_call call;
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);

	for (size_t i = 0; i < count; i++) {
		if (!pclntab_function_at(table, functions[i].address, &function))
			continue;

		int64_t calls = pclntab_inlined_count(table, &function);

		for (int64_t n = 0; n < calls && pclntab_inlined_call(table, &function, n, &call);
		     n++) {
			if (map_get(&last_holder, (uintptr_t)call.name) != i + 1)
				visit(context, call.name, function.name);
			map_put(&last_holder, (uintptr_t)call.name, i + 1);
		}
	}
	map_free(&last_holder);
}

static void landing_sites(struct binary *binary, const struct code_function *code,
			  address_list *sites)
{
	struct gc_function function;

	if (pclntab_function_at(binary->pclntab, code->address, &function) &&
	    function.defer_return && function.defer_return < function.end - function.entry)
		vector_push(sites, function.entry + function.defer_return);
}

static enum frame_state frame_state(struct binary *binary, uint64_t address)
{
	struct gc_function function;

	if (!pclntab_function_at(binary->pclntab, address, &function))
		return FRAME_UNKNOWN;

	int32_t size = pclntab_frame_size(binary->pclntab, &function, address);

	if (size < 0)
		return FRAME_UNKNOWN;
	return size ? FRAME_IN_USE : FRAME_EMPTY;
}

static const struct code_reader gc_reader = {
	.list_functions = gc_list_functions,
	.find_symbol = gc_find_symbol,
	.function_source = function_source,
	.frames_at = frames_at,
	.visit_inlined = visit_inlined,
	.landing_sites = landing_sites,
	.frame_state = frame_state,
};

bool gc_reader_open(struct binary *binary, struct error *error)
{
	binary->reader = &gc_reader;
	binary->pclntab = pclntab_find(binary);

	const char *doubt =
		binary->pclntab ? pclntab_verify(binary->pclntab) : "its table of functions";

	return !doubt || gc_refuse(binary, doubt, error);
}
