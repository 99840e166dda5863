/* Lists a gc binary's functions and says what kind of code each is. */
#include <xxhash.h>

#include "utils/program/go/gc_build_info.h"
#include "utils/program/go/pclntab.h"
#include "utils/program/go/runtime.h"

struct listing {
	const struct pclntab *table;
	struct gc_build_info build;
	struct map tested_packages;    /* by hash */
	uint64_t fips_start, fips_end; /* both 0 if the binary does not state them */
};

/* The file name alone tells where the flags are missing. A line directive can name any other. */
static bool is_assembly_or_c(const struct gc_function *function, const char *file)
{
	return function->flags || !function->frame_sizes || !function->function_data_count ||
	       !file[0] || ends_with(file, ".s") || ends_with(file, ".h");
}

/* cgo's glue takes its arguments on the stack and hands their address to C. */
static bool is_cgo_glue(const struct gc_function *function, const char *file)
{
	return ends_with(file, "_cgo_gotypes.go") || starts_with(function->name, "_cgo");
}

/* Of a function and its wrapper, the table has both under one name. */
static bool wraps_namesake(const struct pclntab *table, const struct gc_function *wrapper,
			   struct machine_code code)
{
	struct gc_function callee;
	struct gc_inlined_call call;

	for (uint64_t target; (target = next_transfer_target(&code));)
		if ((target < wrapper->entry || target >= wrapper->end) &&
		    pclntab_function_at(table, target, &callee) &&
		    !strcmp(callee.name, wrapper->name))
			return true;
	for (int64_t count = pclntab_inlined_count(table, wrapper); count--;)
		if (pclntab_inlined_call(table, wrapper, count, &call) &&
		    !strcmp(call.name, wrapper->name))
			return true;
	return false;
}

/* Only functions, not methods, are ever called from assembly or written in it. */
static bool is_abi_wrapper(const struct listing *listing, const struct gc_function *function)
{
	struct machine_code code = binary_code(listing->table->binary, function->entry,
					       function->end - function->entry);

	if (strchr(function->name, '('))
		return false;
	/* The instances of a generic function may share a name too. */
	if (GC_ALWAYS_KEEPS_G)
		return !strchr(function->name, '[') &&
		       wraps_namesake(listing->table, function, code);
	return gc_sets_g_register(code);
}

/* Hidden like other wrappers, it would leave its goroutine with no call at all. */
static bool holds_go_body(const struct listing *listing, const struct gc_function *wrapper)
{
	const char *last = strrchr(wrapper->name, '.');
	int64_t count = last && starts_with(last, ".gowrap")
				? pclntab_inlined_count(listing->table, wrapper)
				: 0;
	struct gc_inlined_call call;

	while (count--)
		if (pclntab_inlined_call(listing->table, wrapper, count, &call) &&
		    call.id != listing->table->wrapper_id)
			return true;
	return false;
}

/* The method whose body a wrapper holds, or NULL. Hidden, it would leave that call untraced. */
static const char *wrapped_method(const struct listing *listing, const struct gc_function *wrapper)
{
	const char *method = strrchr(wrapper->name, '.');
	int64_t count = method ? pclntab_inlined_count(listing->table, wrapper) : 0;
	struct gc_inlined_call call;

	for (int64_t i = 0; i < count && pclntab_inlined_call(listing->table, wrapper, i, &call);
	     i++) {
		const char *name = strrchr(call.name, '.');

		if (call.id == listing->table->wrapper_id)
			continue;
		/* A method value's wrapper has "-fm" after the name. */
		if (!name || strcspn(method, "-") != strlen(name) || !starts_with(method, name))
			return NULL;
		return go_name_flags(call.name) & CODE_RUNTIME ? NULL : call.name;
	}
	return NULL;
}

/* The linker lists what the module hashes when it starts in FIPS 140 mode. Its code comes first. */
static void find_fips_module(struct listing *listing)
{
	static const char magic[] = "\xff Go fipsinfo \xff";
	const size_t self_at = 48;
	struct binary *binary = listing->table->binary;
	struct cursor info = elf_file_section(&binary->file, ".go.fipsinfo");
	uint64_t self = info.address + self_at;

	if (info.left < self_at || memcmp(info.next, magic, sizeof(magic)) != 0 ||
	    pointer_at(binary, self) != info.address)
		return;
	listing->fips_start = pointer_at(binary, self + sizeof(uint64_t));
	listing->fips_end = pointer_at(binary, self + 2 * sizeof(uint64_t));
}

static bool is_in_fips_module(const struct listing *listing, const struct gc_function *function)
{
	if (!listing->fips_end)
		return starts_with(function->name, "crypto/internal/fips140");
	return function->entry < listing->fips_end && function->end > listing->fips_start;
}

static uint64_t tested_package_key(const char *name)
{
	size_t length = go_package_length(name), suffix = strlen("_test");

	if (length > suffix && starts_with(name + length - suffix, "_test"))
		length -= suffix;
	return XXH3_64bits(name, length);
}

static uint32_t function_flags(struct listing *listing, const struct gc_function *function)
{
	const char *file = pclntab_file(listing->table, function, function->entry);
	uint32_t flags = go_name_flags(function->name);
	bool wrapper = function->id == listing->table->wrapper_id;
	const char *method = wrapper && !(flags & CODE_RUNTIME) &&
					     function->unit != listing->table->runtime_unit &&
					     !is_abi_wrapper(listing, function)
				     ? wrapped_method(listing, function)
				     : NULL;
	const char *name = method ? method : function->name;
	size_t package_length = go_package_length(name);

	if (wrapper && holds_go_body(listing, function)) {
		flags |= CODE_GO_BODY;
	} else if (method) {
		flags = (flags & ~CODE_GENERATED) | CODE_METHOD_BODY;
		map_put_pointer(&listing->table->binary->wrapped_methods, (uintptr_t)function->name,
				(void *)method);
	} else if (wrapper || !strcmp(file, "<autogenerated>")) {
		flags |= CODE_GENERATED;
	}
	/* With linkname it defines time.Sleep and many more. Type functions land in any unit. */
	if (function->unit == listing->table->runtime_unit && !(flags & CODE_GENERATED))
		flags |= CODE_RUNTIME;
	if (is_in_fips_module(listing, function))
		flags |= CODE_FIPS;
	if (is_assembly_or_c(function, file) || is_cgo_glue(function, file) ||
	    ((flags & CODE_GENERATED) && is_abi_wrapper(listing, function)))
		flags |= CODE_ASSEMBLY;
	if ((package_length == strlen("main") && starts_with(name, "main")) ||
	    gc_is_in_main_module(&listing->build, name, package_length))
		flags |= CODE_MAIN_MODULE;
	if (ends_with(file, "_test.go") && !(flags & CODE_GENERATED))
		map_put(&listing->tested_packages, tested_package_key(function->name), true);
	return flags;
}

/* A test binary may name no module, but only the package under test has test files in it. */
static void mark_tested_packages(const struct listing *listing, function_list *functions)
{
	if (!listing->tested_packages.count)
		return;
	vector_for_each(function, functions)
		if (!(function->flags & CODE_RUNTIME) &&
		    map_get(&listing->tested_packages, tested_package_key(function->symbol)))
			function->flags |= CODE_MAIN_MODULE;
}

void gc_list_functions(struct binary *binary, function_list *functions)
{
	const struct pclntab *table = binary->pclntab;
	struct listing listing = { .table = table };
	struct gc_function function;
	uint64_t end = 0;

	gc_build_info_read(binary, &listing.build);
	find_fips_module(&listing);
	vector_reserve(functions, table->function_count);
	for (size_t i = 0; i < table->function_count; i++) {
		if (!pclntab_function(table, i, &function) || function.entry < end ||
		    function.end - function.entry > binary_cursor(binary, function.entry).left)
			continue;
		end = function.end;
		vector_push(functions, (struct code_function){ function.entry, end - function.entry,
							       function_flags(&listing, &function),
							       function.name });
	}
	mark_tested_packages(&listing, functions);
	if (!listing.build.has_main_module && !listing.tested_packages.count)
		gc_guess_own_code(binary, &listing.build, functions);
	binary->pclntab->has_test_files = listing.tested_packages.count;
	map_free(&listing.tested_packages);
	gc_build_info_free(&listing.build);
}

/* The runtime marks a few of its own functions as wrappers, to hide them from tracebacks. */
static bool is_wrapper_of(const struct code_function *one, const struct code_function *other)
{
	const uint32_t marks = CODE_GENERATED | CODE_ASSEMBLY;

	return (one->flags & marks) == marks && (other->flags & marks) != marks;
}

bool gc_find_symbol(struct binary *binary, const char *symbol, struct binary_symbol *found)
{
	struct record_index *index = &binary->functions_by_name;
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count), *best = NULL;

	if (!index->buckets) {
		record_index_init(index, count);
		for (size_t i = 0; i < index->capacity; i++)
			record_index_add(index, name_hash(functions[i].symbol), i);
	}
	record_index_for_each(i, index, name_hash(symbol))
		if (!strcmp(functions[i].symbol, symbol) &&
		    (!best || is_wrapper_of(best, &functions[i])))
			best = &functions[i];
	if (!best)
		return symbols_find(binary, symbol, found);
	*found = (struct binary_symbol){ best->address, best->size };
	return true;
}
