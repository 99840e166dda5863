/*
 * Go moves the fields of moduledata, and may change any record, under one magic number. So those
 * fields are found by name, and the records are tried on functions that every runtime has.
 */
#include "utils/program/go/pclntab.h"
#include "utils/program/go/types.h"

/* How many functions are tried, from malg on: those of the scheduler, much of which is inlined. */
#define SAMPLE_SIZE 32

static bool find_named(const struct pclntab *table, const char *name, struct gc_function *function)
{
	return pclntab_function(table, pclntab_index_of(table, name), function);
}

static uint64_t module_field(const struct pclntab *table, uint64_t type, const char *name)
{
	struct go_field field;

	return go_type_find_field(table->binary, &gc_format, type, name, &field)
		       ? pointer_at(table->binary, table->module + field.offset)
		       : 0;
}

/* modulesinit makes a slice of modules, and names their type to do so. A plugin exports it. */
static uint64_t find_module_type(const struct pclntab *table)
{
	struct binary *binary = table->binary;
	struct gc_function user;
	struct binary_symbol type;

	if (find_named(table, "runtime.modulesinit", &user))
		return gc_find_struct(
			binary, binary_code(binary, user.entry, user.end - user.entry), "minpc");
	return symbols_find(binary, "type:runtime.moduledata", &type) ||
			       symbols_find(binary, "type.runtime.moduledata", &type)
		       ? type.address
		       : 0;
}

static bool read_module(struct pclntab *table)
{
	uint64_t type = find_module_type(table);

	table->types = module_field(table, type, "types");
	table->types_end = module_field(table, type, "etypes");
	table->code = module_field(table, type, "text");
	if (!table->text)
		return table->types;
	table->function_data = module_field(table, type, "gofunc");
	return table->types && table->function_data && table->code == table->text;
}

/* malg is an ordinary function of proc.go. It takes a 32-bit size and returns a pointer. */
static bool describes_malg(const struct pclntab *table, const struct gc_function *malg)
{
	const size_t longest_prologue = 64;
	struct source_line source = pclntab_source(table, malg, malg->entry);
	int32_t inner_frame = 0;

	for (uint64_t address = malg->entry;
	     address < malg->entry + longest_prologue && !inner_frame; address += 8)
		inner_frame = pclntab_frame_size(table, malg, address);
	return !malg->id && !malg->flags && malg->argument_area &&
	       malg->argument_area <= 2 * sizeof(uint64_t) && ends_with(source.file, ".go") &&
	       source.line && (!malg->start_line || malg->start_line == source.line) &&
	       !pclntab_frame_size(table, malg, malg->entry) && inner_frame > 0 &&
	       inner_frame % sizeof(uint64_t) == 0;
}

/* A call is listed after the one that it lies in, and its name is one of the table's. */
static bool is_inlined_call(const struct pclntab *table, const struct gc_function *function,
			    int64_t number)
{
	struct gc_inlined_call call;

	return pclntab_inlined_call(table, function, number, &call) &&
	       (call.name == (const char *)table->names.next || !call.name[-1]) &&
	       strchr(call.name, '.') && (!call.id || call.id == table->wrapper_id) &&
	       pclntab_inlined_at(table, function, call.call_address) < number;
}

/* The runtime has no line directives, so only inlining brings in code from another file. */
static bool has_one_file(const struct pclntab *table, const struct gc_function *function)
{
	const size_t step = 16, most_searched = 1024;
	const char *own = pclntab_file(table, function, function->entry);

	for (size_t at = 0; at < MIN(function->end - function->entry, most_searched); at += step) {
		const char *file = pclntab_file(table, function, function->entry + at);

		if (file[0] && file != own)
			return false;
	}
	return true;
}

static bool has_sound_inlining(const struct pclntab *table, const struct gc_function *function)
{
	int64_t count = pclntab_inlined_count(table, function);

	if (!count)
		return has_one_file(table, function);
	return is_inlined_call(table, function, 0) && is_inlined_call(table, function, count - 1);
}

/* Tried on the first function that defers. */
static bool has_sound_defer_return(const struct pclntab *table)
{
	struct gc_function function, callee;

	for (size_t i = 0; i < table->function_count; i++) {
		if (!pclntab_function(table, i, &function) || !function.defer_return)
			continue;

		uint64_t call = function.entry + function.defer_return;
		uint64_t target =
			call_target(binary_code(table->binary, call, function.end - call));

		return call < function.end && pclntab_function_at(table, target, &callee) &&
		       !strcmp(callee.name, "runtime.deferreturn");
	}
	return false;
}

const char *pclntab_verify(struct pclntab *table)
{
	static const char records[] = "its table of functions";
	size_t first = pclntab_index_of(table, "runtime.malg");
	struct gc_function function;

	if (!pclntab_function(table, first, &function) || !describes_malg(table, &function) ||
	    !has_sound_defer_return(table))
		return records;
	table->runtime_unit = function.unit;
	/* Every runtime raises this error, for which the compiler wraps its method. */
	if (!find_named(table, "runtime.(*errorString).Error", &function) || !function.id)
		return records;
	table->wrapper_id = function.id;
	if (!read_module(table))
		return "its runtime.moduledata";
	for (size_t i = first; i < MIN(first + SAMPLE_SIZE, table->function_count - 1); i++) {
		if (!pclntab_record_is_whole(table, i) || !pclntab_function(table, i, &function))
			return records;
		/* The linker may have been told to shuffle the functions. */
		if (function.unit == table->runtime_unit && !function.id &&
		    !has_sound_inlining(table, &function))
			return "its table of inlined calls";
	}
	return NULL;
}
