/* Finds the lines of source at which goroutines start, wait and are sampled. */
#include "utils/recording/calls/locations.h"

#include "utils/program/go/runtime_names.h"

/* Kept in process->locations beside the id, so that "unknown" is remembered too. */
enum location_flag {
	LOCATION_KNOWN = 1,
	LOCATION_SYSTEM = 2,
	LOCATION_FLAG_BITS = 2,
};

static uint32_t add_location(struct site_table *sites, struct source_frame frame)
{
	return frame.function ? trace_add_location(sites->writer,
						   &(struct location_info){ frame.function,
									    frame.source.file,
									    frame.source.line, 0 })
			      : 0;
}

static uint32_t remember(struct process *process, uint64_t key, uint32_t location, uint32_t flags)
{
	map_put(&process->locations, key,
		(uint64_t)location << LOCATION_FLAG_BITS | LOCATION_KNOWN | flags);
	return location;
}

/* The innermost function at the address that is not one of the runtime's means of waiting. */
static struct source_frame own_frame_at(struct binary *binary, uint64_t address)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	size_t count = binary_frames_at(binary, address, frames, COUNT_OF(frames));

	for (size_t i = 0; i < count; i++)
		if (!go_implements_waiting(frames[i].function))
			return frames[i];
	return (struct source_frame){ 0 };
}

/* The main module's own line if there is one, else that of the library which waits. */
static struct source_frame waiting_frame(const struct image *image, const struct park_place *place)
{
	struct binary *binary = image->modules.items[0].file->binary;
	struct source_frame chosen = { 0 };

	for (size_t i = 0; i < PARK_DEPTH && place->callers[i]; i++) {
		const struct code_function *function =
			binary_function_at(binary, place->callers[i] - 1);
		struct source_frame frame = own_frame_at(binary, place->callers[i] - 1);

		if (frame.function && function &&
		    (function->flags & (CODE_MAIN_MODULE | CODE_GENERATED)) == CODE_MAIN_MODULE)
			return frame;
		if (!chosen.function)
			chosen = frame;
	}
	return chosen;
}

/* gccgo's runtime keeps no frame pointers, but the library call that waits was seen. */
uint32_t location_of_park(struct site_table *sites, const struct task *task,
			  const struct park_place *place)
{
	struct process *process = task->process;
	const struct site *site =
		task->frames.count ? site_of_word(sites, *vector_last(&task->frames)) : NULL;
	if (task->watched_key)
		site = &sites->planner->sites.items[task->watch_site];

	uint64_t key = (uintptr_t)(site ? site->file : NULL) * 31 + (site ? site->address : 0);

	if (process->image->scheduler == RUNTIME_GC) {
		key = 0;
		for (size_t i = 0; i < PARK_DEPTH; i++)
			key = (key + place->callers[i]) * 0x9e3779b97f4a7c15U;
	} else if (!site || (site->kind != SITE_LIBRARY_CALL && site->kind != SITE_WATCH)) {
		return 0;
	}

	uint64_t known = map_get(&process->locations, key);

	if (known)
		return (uint32_t)(known >> LOCATION_FLAG_BITS);
	return remember(
		process, key,
		add_location(sites, process->image->scheduler == RUNTIME_GC
					    ? waiting_frame(process->image, place)
					    : own_frame_at(site->file->binary, site->address)),
		0);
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
	struct source_frame frame = { 0 };

	if (module && !is_shared_runtime(module))
		binary_frames_at(module->file->binary, address - module->bias - 1, &frame, 1);
	return remember(process, address, add_location(sites, frame), 0);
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
