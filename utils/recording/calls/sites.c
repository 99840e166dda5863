/* Gives functions, source lines and texts their ids in the trace, when each is first needed. */
#include "utils/recording/plan/rules.h"
#include "utils/recording/recorder/recorder.h"

/* A wait is blamed on the line that called into these. */
static const char *const waiting_packages[] = { "runtime.*", "runtime/*", "sync.*", "internal/*",
						"time.*" };

/* Kept in process->locations beside the id, so that "unknown" is remembered too. */
enum location_flag {
	LOCATION_KNOWN = 1,
	LOCATION_SYSTEM = 2,
	LOCATION_FLAG_BITS = 2,
};

static void store_attachment(struct recorder *recorder, enum attachment_kind kind, uint64_t key,
			     struct bytes bytes)
{
	const struct call_observer *observer = recorder->options->observer;

	trace_add_attachment(recorder->writer, kind, key, bytes);
	if (observer && observer->on_attachment)
		observer->on_attachment(observer->context, kind, key, bytes);
}

static void store_library(struct recorder *recorder, const struct callee *import)
{
	const char *library = callee_library(recorder->planner, import);

	library = library ? library : "";
	trace_add_attachment(recorder->writer, ATTACHMENT_LIBRARY, import->trace_id,
			     (struct bytes){ (const uint8_t *)library, strlen(library) + 1 });
}

static void store_build_id(struct recorder *recorder, struct plan_file *file)
{
	if (!file->is_program && !file->is_in_trace)
		trace_add_build_id(recorder->writer, file->name,
				   binary_info(file->binary)->build_id);
	file->is_in_trace = true;
}

static void add_function(struct recorder *recorder, struct callee *callee)
{
	const struct call_observer *observer = recorder->options->observer;
	struct function_info info = callee_describe(callee);
	struct function_state state = { .gauges = callee->gauges };

	callee->trace_id = trace_add_function(recorder->writer, &info);
	if (callee->values)
		store_attachment(recorder, ATTACHMENT_SIGNATURE, callee->trace_id,
				 value_plan_signature(recorder->planner->values, callee->values));
	if (callee->function)
		store_build_id(recorder, callee->file);
	else
		store_library(recorder, callee);
	if (state.gauges)
		trace_add_attachment(recorder->writer, ATTACHMENT_GAUGES, callee->trace_id,
				     (struct bytes){ &state.gauges, sizeof(state.gauges) });
	if (observer && observer->wants(observer->context, &info))
		state.observed_name = info.name;
	vector_for_each(rule, &recorder->snapshot_rules)
		if (pattern_item_selects(&rule->item, &info))
			state.snapshot_limit = rule->limit;
	while (recorder->functions.count <= callee->trace_id)
		vector_push(&recorder->functions, (struct function_state){ 0 });
	recorder->functions.items[callee->trace_id] = state;
}

uint32_t function_of_site(struct recorder *recorder, uint32_t id)
{
	if (recorder->sites.items[id].function)
		return recorder->sites.items[id].function;

	const struct site *site = &recorder->planner->sites.items[id];

	if (!site->callee->trace_id)
		add_function(recorder, site->callee);

	const struct function_state *state = &recorder->functions.items[site->callee->trace_id];

	if (site->kind != SITE_TAIL_JUMP && !state->observed_name && !state->snapshot_limit &&
	    !map_get(&recorder->dropped_sites, id))
		recorder->sites.items[id].function = site->callee->trace_id;
	recorder->sites.items[id].has_plain_values =
		site->callee->values && !site->callee->values->needs_annotation;
	return site->callee->trace_id;
}

static void store_type(void *recorder, uint64_t key, struct bytes attachment)
{
	store_attachment(recorder, ATTACHMENT_TYPE, key, attachment);
}

struct bytes annotated_values(struct recorder *recorder, const struct task *task,
			      const struct site *site, bool is_result, struct bytes payload)
{
	if (!site->callee || !site->callee->values)
		return (struct bytes){ 0 };
	if (!site->callee->values->needs_annotation)
		return payload;
	if (!task->process->value_modules.items)
		task->process->value_modules = modules_for_values(&task->process->image->modules);
	recorder->values.size = 0;
	buffer_add(&recorder->values, payload.data, payload.size);
	value_annotate(recorder->planner->values, site->callee->values,
		       &(struct value_annotation){ .modules = task->process->value_modules,
						   .is_result = is_result,
						   .payload = recorder->values.bytes,
						   .size = payload.size,
						   .store = store_type,
						   .context = recorder });
	return (struct bytes){ recorder->values.bytes, payload.size };
}

static uint32_t add_location(struct recorder *recorder, struct source_frame frame)
{
	return frame.function ? trace_add_location(recorder->writer,
						   &(struct location_info){ frame.function,
									    frame.source.file,
									    frame.source.line })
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
		if (!name_is_listed(frames[i].function, waiting_packages,
				    COUNT_OF(waiting_packages)))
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
uint32_t location_of_park(struct recorder *recorder, const struct task *task,
			  const struct park_place *place)
{
	struct process *process = task->process;
	const struct site *site =
		task->frames.count ? site_of_word(recorder, *vector_last(&task->frames)) : NULL;
	if (task->watched_key)
		site = &recorder->planner->sites.items[task->watch_site];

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
		add_location(recorder, process->image->scheduler == RUNTIME_GC
					       ? waiting_frame(process->image, place)
					       : own_frame_at(site->file->binary, site->address)),
		0);
}

static const struct loaded_module *module_at(const struct image *image, uint64_t address)
{
	vector_for_each(module, &image->modules) {
		const struct binary_info *info = binary_info(module->file->binary);

		if (address - module->bias >= info->start && address - module->bias < info->end)
			return module;
	}
	return NULL;
}

/* libgo's debug information takes far longer to load than most programs take to run. */
static bool is_shared_runtime(const struct loaded_module *module)
{
	return !module->file->is_program && !module->file->plans;
}

uint32_t location_of_go_statement(struct recorder *recorder, struct process *process,
				  uint64_t address)
{
	uint64_t known = map_get(&process->locations, address);

	if (known)
		return (uint32_t)(known >> LOCATION_FLAG_BITS);

	const struct loaded_module *module = module_at(process->image, address);
	struct source_frame frame = { 0 };

	if (module && !is_shared_runtime(module))
		binary_frames_at(module->file->binary, address - module->bias - 1, &frame, 1);
	return remember(process, address, add_location(recorder, frame), 0);
}

uint32_t location_of_start(struct recorder *recorder, struct process *process, uint64_t address,
			   bool *is_system)
{
	uint64_t known = map_get(&process->locations, address);
	const struct loaded_module *module = known ? NULL : module_at(process->image, address);

	*is_system = known & LOCATION_SYSTEM;
	if (!module)
		return (uint32_t)(known >> LOCATION_FLAG_BITS);

	struct source_frame frame = planner_started_function(module->file, address - module->bias,
							     !is_shared_runtime(module));

	if (frame.function && strcmp(frame.function, "runtime.main") == 0)
		frame = (struct source_frame){ "main.main", { .file = "" } };
	*is_system = frame.function && strncmp(frame.function, "runtime.", strlen("runtime.")) == 0;
	return remember(process, address, add_location(recorder, frame),
			*is_system ? LOCATION_SYSTEM : 0);
}

const char *wait_reason_name(const struct process *process, uint64_t reason)
{
	const text_list *names = &process->image->go->wait_reasons;

	if (reason == PARK_FOR_COROUTINE)
		return "coroutine";
	return reason < names->count && names->items[reason][0] ? names->items[reason] : "waiting";
}

uint32_t text_of_wait_reason(struct recorder *recorder, struct process *process, uint64_t reason)
{
	if (!process->reason_texts[reason])
		process->reason_texts[reason] =
			trace_add_text(recorder->writer, wait_reason_name(process, reason));
	return process->reason_texts[reason];
}
