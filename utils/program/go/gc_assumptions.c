/*
 * What hooks and value capture take for granted in gc's runtime, beyond the fields that are found
 * by name. Each is held against the binary, so that a newer Go is traced rightly or refused.
 */
#include "utils/program/go/pclntab.h"
#include "utils/program/go/types.h"
#include "utils/program/go/values.h"
#include "utils/protocol/go_descriptor.h"
#include "utils/protocol/go_status.h"

#define WORD 8

/* Were one of these renamed, its events would be missing and nothing would say so. */
static const struct watched_function {
	const char *name;
	const char *user;     /* if the linker may drop it: a function that cannot do without it */
	uint8_t arguments[3]; /* the sizes of those that the hook reads */
} watched_functions[] = {
	{ "runtime.execute", NULL, { WORD } },
	{ "runtime.casgstatus", NULL, { WORD, 4, 4 } },
	{ "runtime.semacquire1", NULL, { WORD } },
	{ "sync.runtime_notifyListWait", "sync.(*Cond).Wait", { WORD } },
	{ "runtime.coroswitch_m", "runtime.coroswitch", { 0 } },
	{ "syscall.runtime_BeforeFork", "syscall.forkAndExecInChild1", { 0 } },
	{ "syscall.runtime_AfterForkInChild", "syscall.forkAndExecInChild1", { 0 } },
	{ "syscall.runtime_BeforeExec", "syscall.Exec", { 0 } },
	{ "runtime.gdestroy", "runtime.coroswitch", { 0 } },
	{ "runtime.asyncPreempt", NULL, { 0 } },
	{ "runtime.asyncPreempt2", NULL, { 0 } },
	{ "runtime.entersyscallblock", NULL, { 0 } },
	{ "runtime.exitsyscall", NULL, { 0 } },
	{ "runtime.newproc1", NULL, { 0 } },
	{ "runtime.ready", NULL, { 0 } },
	{ "runtime.reentersyscall", NULL, { 0 } },
	{ "runtime.startTheWorldWithSema", NULL, { 0 } },
	{ "runtime.stopTheWorldWithSema", NULL, { 0 } },
};

/* Go 1.16 and 1.17, whose tables hold addresses, differ in these details and change no more. */
static bool has_relative_table(const struct binary *binary)
{
	return binary->pclntab->text;
}

/* For its tracebacks, the runtime lists the offset and size of each argument. */
static bool takes_arguments(struct binary *binary, uint64_t address,
			    const struct watched_function *watched)
{
	struct gc_function function;
	uint64_t offset = 0;

	if (!pclntab_function_at(binary->pclntab, address, &function))
		return false;

	struct cursor shapes = binary_cursor(
		binary, pclntab_function_data(binary->pclntab, &function, GC_ARGUMENT_SHAPES));

	for (size_t i = 0; i < COUNT_OF(watched->arguments) && watched->arguments[i]; i++) {
		if (cursor_number(&shapes, 1) != offset ||
		    cursor_number(&shapes, 1) != watched->arguments[i])
			return false;
		offset += watched->arguments[i];
	}
	return true;
}

static bool is_among(const text_list *names, const char *wanted)
{
	vector_for_each(name, names)
		if (!strcmp(*name, wanted))
			return true;
	return false;
}

static void add_if_watched(text_list *names, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(watched_functions); i++)
		if (!strcmp(watched_functions[i].name, name) && !is_among(names, name))
			vector_push(names, name);
}

void gc_find_inlined_hooks(struct binary *binary, text_list *names)
{
	const struct pclntab *table = binary->pclntab;
	struct map seen = { 0 }; /* by a name's address */
	struct gc_function function;
	struct gc_inlined_call call;

	for (size_t i = 0; i < table->function_count; i++) {
		if (!pclntab_function(table, i, &function) || function.unit != table->runtime_unit)
			continue;
		for (int64_t n = pclntab_inlined_count(table, &function); n--;) {
			if (!pclntab_inlined_call(table, &function, n, &call) ||
			    map_get(&seen, (uintptr_t)call.name))
				continue;
			map_put(&seen, (uintptr_t)call.name, true);
			add_if_watched(names, call.name);
		}
	}
	map_free(&seen);
	binary_own(binary, (void *)names->items);
}

static bool is_as_watched(struct binary *binary, const struct go_runtime *runtime,
			  const struct watched_function *watched)
{
	struct machine_code code = gc_code_of(binary, watched->name);

	if (!code.size)
		return is_among(&runtime->inlined_hooks, watched->name) ||
		       (watched->user && !gc_code_of(binary, watched->user).size);
	return !has_relative_table(binary) || takes_arguments(binary, code.address, watched);
}

static bool names_statuses(struct binary *binary, uint64_t strings)
{
	static const char *const names[] = {
		[STATUS_RUNNABLE] = "runnable", [STATUS_RUNNING] = "running",
		[STATUS_SYSCALL] = "syscall",	[STATUS_WAITING] = "waiting",
		[STATUS_DEAD] = "dead",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i] && !go_text_is(go_string_at(binary, strings + i * 2 * WORD), names[i],
					    strlen(names[i])))
			return false;
	return true;
}

/* Any one of these calls will do, since a profile may have had the others inlined. */
static bool passes_old_status_first(struct binary *binary)
{
	static const struct {
		const char *caller;
		enum goroutine_status from, to;
	} calls[] = {
		{ "runtime.execute", STATUS_RUNNABLE, STATUS_RUNNING },
		{ "runtime.injectglist", STATUS_WAITING, STATUS_RUNNABLE },
		{ "runtime.findRunnable", STATUS_WAITING, STATUS_RUNNABLE },
	};
	uint64_t callee = gc_code_of(binary, "runtime.casgstatus").address;

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (gc_passes_constants(gc_code_of(binary, calls[i].caller), callee, calls[i].from,
					calls[i].to))
			return true;
	return false;
}

/* Tracebacks name each status. */
static bool has_known_statuses(struct binary *binary, const struct go_runtime *runtime)
{
	struct machine_code code = gc_code_of(binary, "runtime.goroutineheader");
	uint64_t strings;

	while ((strings = next_data_reference(&code, ACCESS_ADDRESS)) &&
	       !names_statuses(binary, strings))
		;
	return strings && (!runtime->register_abi || passes_old_status_first(binary));
}

static bool marks_forks(struct binary *binary, const struct go_runtime *runtime, uint64_t g_type)
{
	struct machine_code code = gc_code_of(binary, "syscall.runtime_BeforeFork");
	struct go_field guard;

	return go_type_find_field(binary, &gc_format, g_type, "stackguard0", &guard) &&
	       guard.offset == (uint64_t)runtime->layout.g_stack_high + WORD &&
	       (!code.size || !has_relative_table(binary) ||
		code_holds_constant(code, (int16_t)GC_STACK_FORK));
}

static struct go_descriptor descriptor_at(const struct binary *binary, uint64_t type)
{
	struct cursor bytes = binary_cursor(binary, type);
	struct go_descriptor descriptor = { 0 };

	if (bytes.left >= sizeof(descriptor))
		memcpy(&descriptor, bytes.next, sizeof(descriptor));
	return descriptor;
}

/* A pointer is held in an interface as it is; a large struct is not. */
static bool has_known_descriptors(struct binary *binary, uint64_t g_type)
{
	struct go_field m, storage;
	struct buffer name = { 0 };

	go_add_type_name(binary, g_type, &name);

	bool is_named = !strcmp(buffer_text(&name), "runtime.g");

	buffer_free(&name);
	if (!is_named || !go_type_find_field(binary, &gc_format, g_type, "m", &m) ||
	    !go_type_find_field(binary, &gc_format, g_type, "m:tls", &storage))
		return false;

	struct go_descriptor g = descriptor_at(binary, g_type);
	struct go_descriptor pointer = descriptor_at(binary, m.type);
	uint64_t length = cursor_number_at(binary_cursor(binary, storage.type),
					   gc_format.header_size + 2 * WORD, WORD);

	return go_descriptor_is_direct(&pointer) && !go_descriptor_is_direct(&g) &&
	       go_type_kind(binary, storage.type) == GO_KIND_ARRAY &&
	       length * WORD == descriptor_at(binary, storage.type).size;
}

/* The error of a division by zero is a string. Its method table names the interface, then that. */
static bool has_known_method_tables(struct binary *binary)
{
	struct machine_code code = gc_code_of(binary, "runtime.panicdivide");

	for (uint64_t error; (error = next_data_reference(&code, ACCESS_LOAD));) {
		uint64_t table = pointer_at(binary, error);

		if (go_type_kind(binary, pointer_at(binary, table)) == GO_KIND_INTERFACE &&
		    go_type_kind(binary, pointer_at(binary, table + WORD)) == GO_KIND_STRING)
			return true;
	}
	return false;
}

static bool has_field_at(struct binary *binary, const char *maker, const char *name,
			 uint64_t offset)
{
	uint64_t type = gc_find_struct(binary, gc_code_of(binary, maker), name);
	struct go_field field;

	return go_type_find_field(binary, &gc_format, type, name, &field) && field.offset == offset;
}

/* A channel starts with its length and capacity, and a map with its length. */
static bool has_known_headers(struct binary *binary)
{
	static const char *const map_makers[] = { "runtime.makemap_small", "runtime.makemap",
						  "internal/runtime/maps.NewEmptyMap",
						  "internal/runtime/maps.NewMap" };
	bool makes_maps = false, is_map_known = false;

	for (size_t i = 0; i < COUNT_OF(map_makers) && !is_map_known; i++) {
		makes_maps |= gc_code_of(binary, map_makers[i]).size != 0;
		is_map_known = has_field_at(binary, map_makers[i], "used", 0) ||
			       has_field_at(binary, map_makers[i], "count", 0);
	}
	return makes_maps == is_map_known &&
	       has_field_at(binary, "runtime.makechan", "qcount", 0) &&
	       has_field_at(binary, "runtime.makechan", "dataqsiz", WORD);
}

const char *gc_find_surprise(struct binary *binary, const struct go_runtime *runtime,
			     uint64_t g_type)
{
	/* Else a new register for g would be taken for the convention of Go 1.16. */
	if (!runtime->register_abi && has_relative_table(binary))
		return "its calling convention";
	for (size_t i = 0; i < COUNT_OF(watched_functions); i++)
		if (!is_as_watched(binary, runtime, &watched_functions[i]))
			return watched_functions[i].name;
	if (!has_known_statuses(binary, runtime))
		return "its numbering of goroutine states";
	if (!marks_forks(binary, runtime, g_type))
		return "its stack guard";
	if (!has_known_descriptors(binary, g_type) || !has_known_method_tables(binary))
		return "its description of types";
	return has_known_headers(binary) ? NULL : "its layout of channels or maps";
}
