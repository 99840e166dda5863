/* Finds the lines of source at which goroutines start, wait and are sampled. */
#include "utils/recording/calls/locations.h"

#include "utils/program/go/own_names.h"
#include "utils/program/go/runtime_names.h"

/* Kept in process->locations beside the id, so that "unknown" is remembered too. */
enum location_flag {
	LOCATION_KNOWN = 1,
	LOCATION_SYSTEM = 2,
	LOCATION_MUTEX = 4,
	LOCATION_FLAG_BITS = 3,
};

static uint32_t add_called_location(struct site_table *sites, struct source_frame frame,
				    uint32_t caller)
{
	return trace_add_location(sites->writer,
				  &(struct location_info){ frame.function, frame.source.file,
							   frame.source.line, caller });
}

static uint32_t add_location(struct site_table *sites, struct source_frame frame)
{
	return frame.function ? add_called_location(sites, frame, 0) : 0;
}

static uint32_t remember(struct process *process, uint64_t key, uint32_t location, uint32_t flags)
{
	map_put(&process->locations, key,
		(uint64_t)location << LOCATION_FLAG_BITS | LOCATION_KNOWN | flags);
	return location;
}

/* How many of the functions at an address, from the innermost, are the runtime's means of waiting.
 */
static size_t count_waiting_frames(const struct source_frame *frames, size_t count)
{
	size_t waiting = 0;

	while (waiting < count && go_implements_waiting(frames[waiting].function))
		waiting++;
	return waiting;
}

/* With the functions that it is inlined into as its callers. */
static uint32_t add_inlined_location(struct site_table *sites, struct binary *binary,
				     uint64_t address, bool is_wait)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	size_t count = binary_frames_at(binary, address, frames, COUNT_OF(frames));
	size_t innermost = is_wait ? count_waiting_frames(frames, count) : 0;
	uint32_t location = 0;

	while (count-- > innermost)
		location = add_called_location(sites, frames[count], location);
	return location;
}

static bool is_own_code(const struct code_function *function)
{
	return function &&
	       (function->flags & (CODE_MAIN_MODULE | CODE_GENERATED)) == CODE_MAIN_MODULE;
}

/* The main module's own line if there is one, else that of the library which waits. */
static uint64_t waiting_address(struct binary *binary, const struct park_place *place)
{
	uint64_t chosen = 0;

	for (size_t i = 0; i < PARK_DEPTH && place->callers[i]; i++) {
		struct source_frame frames[MAX_INLINE_DEPTH];
		uint64_t address = place->callers[i] - 1;
		size_t count = binary_frames_at(binary, address, frames, COUNT_OF(frames));

		if (count_waiting_frames(frames, count) == count)
			continue;
		if (is_own_code(binary_function_at(binary, address)))
			return address;
		chosen = chosen ? chosen : address;
	}
	return chosen;
}

static bool locks_mutex_at(struct binary *binary, uint64_t address)
{
	struct source_frame frame;

	return binary_frames_at(binary, address, &frame, 1) && go_locks_mutex(frame.function);
}

static bool parks_for_mutex(const struct image *image, const struct site *site,
			    const struct park_place *place)
{
	if (image->scheduler != RUNTIME_GC)
		return site->callee && go_locks_mutex(site->callee->symbol);
	for (size_t i = 0; i < PARK_DEPTH && place->callers[i]; i++)
		if (locks_mutex_at(image->modules.items[0].file->binary, place->callers[i] - 1))
			return true;
	return false;
}

/* gccgo's runtime keeps no frame pointers, but the library call that waits was seen. */
uint64_t park_place_key(const struct park_place *place)
{
	uint64_t key = 0;

	for (size_t i = 0; i < PARK_DEPTH; i++)
		key = (key + place->callers[i]) * 0x9e3779b97f4a7c15U;
	return key;
}

void locate_park(struct site_table *sites, struct task *task, const struct park_place *place)
{
	struct process *process = task->process;
	const struct site *site =
		task->frames.count ? site_of_word(sites, *vector_last(&task->frames)) : NULL;
	if (task->watched_key)
		site = &sites->planner->sites.items[task->watch_site];

	uint64_t key = (uintptr_t)(site ? site->file : NULL) * 31 + (site ? site->address : 0);

	if (process->image->scheduler == RUNTIME_GC)
		key = park_place_key(place);
	else if (!site || (site->kind != SITE_LIBRARY_CALL && site->kind != SITE_WATCH))
		return;
	if (!map_get(&process->locations, key)) {
		bool is_gc = process->image->scheduler == RUNTIME_GC;
		struct binary *binary =
			(is_gc ? process->image->modules.items[0].file : site->file)->binary;

		remember(process, key,
			 add_inlined_location(
				 sites, binary,
				 is_gc ? waiting_address(binary, place) : site->address, true),
			 parks_for_mutex(process->image, site, place) ? LOCATION_MUTEX : 0);
	}

	uint64_t known = map_get(&process->locations, key);

	task->wait.location = (uint32_t)(known >> LOCATION_FLAG_BITS);
	task->wait.is_for_mutex = known & LOCATION_MUTEX;
}

/* libgo's debug information takes far longer to load than most programs take to run. */
static bool is_shared_runtime(const struct loaded_module *module)
{
	return !module->file->is_program && !module->file->plans;
}

uint32_t location_of_go_statement(struct site_table *sites, struct process *process,
				  uint64_t address)
{
	uint64_t known = map_get(&process->locations, address);

	if (known)
		return (uint32_t)(known >> LOCATION_FLAG_BITS);

	const struct loaded_module *module = image_module_holding(process->image, address);

	return remember(process, address,
			module && !is_shared_runtime(module)
				? add_inlined_location(sites, module->file->binary,
						       address - module->bias - 1, false)
				: 0,
			0);
}

uint32_t location_of_start(struct site_table *sites, struct process *process, uint64_t address,
			   bool *is_system)
{
	uint64_t known = map_get(&process->locations, address);
	const struct loaded_module *module =
		known ? NULL : image_module_holding(process->image, address);

	*is_system = known & LOCATION_SYSTEM;
	if (!module)
		return (uint32_t)(known >> LOCATION_FLAG_BITS);

	struct source_frame frame = planner_started_function(module->file, address - module->bias,
							     !is_shared_runtime(module));

	if (frame.function && strcmp(frame.function, GO_STARTS_MAIN) == 0)
		frame = (struct source_frame){ "main.main", { .file = "" } };
	*is_system = frame.function && go_starts_system_goroutine(frame.function);
	return remember(process, address, add_location(sites, frame),
			*is_system ? LOCATION_SYSTEM : 0);
}

static struct sample_info describe_sample(struct site_table *sites, const struct image *image,
					  uint64_t pc)
{
	const struct loaded_module *module = image_module_holding(image, pc);
	struct binary *binary = module ? module->file->binary : NULL;
	const struct code_function *function =
		module ? binary_function_at(binary, pc - module->bias) : NULL;

	if (module && !function)
		function = binary_c_function_at(binary, pc - module->bias);

	const char *file = module ? module->file->name : "<unknown code>";
	const char *host = function ? binary_display_name(binary, function->symbol) : file;
	struct source_frame frame = { host, { .file = "" } };

	if (function && !is_shared_runtime(module))
		binary_frames_at(binary, pc - module->bias, &frame, 1);

	uint32_t host_text = trace_add_text(sites->writer, host);
	uint64_t line_key =
		((uint64_t)trace_add_text(sites->writer, frame.function) << 32 | frame.source.line);

	if (!map_get(&sites->sampled_lines, line_key))
		map_put(&sites->sampled_lines, line_key, add_location(sites, frame));
	return (struct sample_info){ (uint32_t)map_get(&sites->sampled_lines, line_key), host_text,
				     false };
}

struct sample_info location_of_sample(struct site_table *sites, struct process *process,
				      const struct image *image, uint64_t pc)
{
	uint64_t known = map_get(&process->sampled, pc);

	if (known)
		return (struct sample_info){ (uint32_t)known, known >> 32, false };

	struct sample_info sample = describe_sample(sites, image, pc);

	map_put(&process->sampled, pc, (uint64_t)sample.host << 32 | sample.location);
	return sample;
}

/* `outer` is of its callers. */
static struct stack_locations add_stack_frame(struct site_table *sites, struct binary *binary,
					      const struct own_names *own, uint64_t address,
					      struct stack_locations outer)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	size_t count = binary_frames_at(binary, address, frames, COUNT_OF(frames));
	const struct code_function *function = binary_function_at(binary, address);
	bool is_wrapper =
		function && (function->flags & (CODE_GENERATED | CODE_GO_BODY | CODE_METHOD_BODY));

	outer.is_for_mutex |= locks_mutex_at(binary, address);
	/* What was inlined into a wrapper is shown, but not the wrapper. */
	for (size_t i = count - (is_wrapper && count); i--;) {
		bool is_own = is_own_name(own, frames[i].function);
		bool is_glue = go_c_function_of(frames[i].function);

		if (is_glue)
			frames[i].function = binary_display_name(binary, frames[i].function);
		outer.innermost = add_called_location(sites, frames[i], outer.innermost);
		if (is_glue || go_implements_waiting(frames[i].function) ||
		    (outer.waits_in_own_code && !is_own))
			continue;
		outer.waiting = outer.innermost;
		outer.waits_in_own_code = is_own;
	}
	return outer;
}

struct stack_locations *locations_of_stacks(struct site_table *sites,
					    const struct stack_table *stacks)
{
	struct stack_locations *all = xcalloc(stacks->nodes.count + 1, sizeof(*all));
	struct own_names *own =
		stacks->nodes.count ? own_names_create(stacks->module->file->binary) : NULL;

	for (size_t i = 0; i < stacks->nodes.count; i++) {
		const struct stack_node *node = &stacks->nodes.items[i];

		if (node->address)
			all[i + 1] = add_stack_frame(sites, stacks->module->file->binary, own,
						     node->address, all[node->caller]);
		else
			all[i + 1].innermost =
				add_location(sites, (struct source_frame){ "...", { .file = "" } });
	}
	own_names_free(own);
	return all;
}

void name_wait_object(struct site_table *sites, struct task *task)
{
	uint64_t object = task->state == STATE_BLOCKED ? task->wait.object : 0;
	const struct loaded_module *module =
		object ? image_module_holding(task->process->image, object) : NULL;
	uint64_t start = 0;
	const char *symbol =
		module && !is_shared_runtime(module)
			? binary_variable_at(module->file->binary, object - module->bias, &start)
			: NULL;

	if (symbol)
		task->wait.object_name = trace_add_text(
			sites->writer, binary_display_name(module->file->binary, symbol));
}
