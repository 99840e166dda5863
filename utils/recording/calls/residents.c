/* Makes tasks and waits of a census, and finds who holds the locks that are waited for. */
#include "utils/recording/calls/residents.h"

#include "utils/program/go/frames.h"
#include "utils/recording/calls/locations.h"
#include "utils/recording/calls/scheduler.h"
#include "utils/recording/process/proc.h"

static void begin_resident(struct task_registry *registry, struct process *process,
			   const struct g_fields *g)
{
	struct site_table *sites = &registry->calls.sites;
	const struct task *parent = map_get_pointer(&process->tasks, g->parent_goid);
	struct task_info info = { .kind = TASK_GOROUTINE,
				  .tid = process->pid,
				  .goid = g->goid,
				  .start = process->start,
				  .parent = parent ? task_writer_id(parent->writer) : 0 };

	/* The first was started by no goroutine. */
	if (g->goid != 1)
		info.created_at = location_of_go_statement(sites, process, g->go_pc);
	info.start_function = location_of_start(sites, process, g->start_pc, &info.is_system);
	task_begin(registry, process, info);
}

struct process *residents_begin(struct task_registry *registry, const struct image *image,
				const struct census *census)
{
	struct process *process = process_begin(
		registry,
		(struct process){ .key = (uint32_t)image->pid,
				  .pid = innermost_id(image->pid),
				  .parent_pid = (uint32_t)status_number(image->pid, "PPid", 10),
				  .image = image,
				  .start = census->time });
	struct map waiting_for_task = { 0 };
	VECTOR(const struct resident *) line = { 0 };

	vector_for_each(resident, &census->residents)
		if (resident->state != RESIDENT_ABSENT)
			map_put_pointer(&waiting_for_task, resident->g.goid, resident);
	/* A parent comes before its children, which neither the list nor the ids promise. */
	vector_for_each(resident, &census->residents) {
		const struct resident *next = resident->state != RESIDENT_ABSENT ? resident : NULL;

		for (; next && map_get(&waiting_for_task, next->g.goid);
		     next = map_get_pointer(&waiting_for_task, next->g.parent_goid)) {
			map_remove(&waiting_for_task, next->g.goid);
			vector_push(&line, next);
		}
		while (line.count)
			begin_resident(registry, process, &line.items[--line.count]->g);
	}
	vector_free(&line);
	map_free(&waiting_for_task);
	return process;
}

uint64_t resident_wait_object(const struct resident *resident)
{
	if (resident->state != RESIDENT_WAITING)
		return 0;
	return resident->stack.semaphore ? resident->stack.semaphore : resident->channel;
}

/* `released` remembers what each wrapper's callee releases. */
static const uint8_t *semaphores_released_by(const struct census *census, struct map *released,
					     uint64_t wrapper)
{
	const struct plan_file *file = census->stacks.module->file;

	if (!map_get(released, wrapper)) {
		const struct code_function *function = binary_function_at(file->binary, wrapper);
		const char *callee =
			function && function->address == wrapper
				? planner_started_function(file, wrapper, true).function
				: NULL;

		map_put_pointer(released, wrapper, (void *)go_semaphores_released_by(callee));
	}
	return map_get_pointer(released, wrapper);
}

#define NO_HOLDER UINT64_MAX

/* Maps each semaphore that is waited on to a goroutine that has deferred its release. */
static void find_holders(const struct census *census, struct map *holders)
{
	struct map released = { 0 };

	vector_for_each(resident, &census->residents)
		if (resident->stack.semaphore)
			map_put(holders, resident->stack.semaphore, NO_HOLDER);
	vector_for_each(resident, &census->residents) {
		for (uint32_t i = 0; holders->count && i < resident->stack.deferred_count; i++) {
			const struct deferred_call *call =
				&census->stacks.deferred.items[resident->stack.first_deferred + i];
			const uint8_t *offset =
				semaphores_released_by(census, &released, call->wrapper);

			for (; *offset; offset++) {
				uint64_t semaphore = call->receiver + *offset;
				uint64_t known = map_get(holders, semaphore);

				/* One that waits for it may have let it go for a while. */
				if (known == NO_HOLDER ||
				    (known && resident->stack.semaphore != semaphore))
					map_put(holders, semaphore, resident->g.goid);
			}
		}
	}
	map_free(&released);
}

void residents_begin_waits(struct task_registry *registry, struct process *process,
			   const struct census *census, bool even_running)
{
	struct site_table *sites = &registry->calls.sites;
	const uint32_t reasons[] = {
		[RESIDENT_RUNNING] = trace_add_text(sites->writer, RUNNING_REASON),
		[RESIDENT_RUNNABLE] = trace_add_text(sites->writer, RUNNABLE_REASON),
		[RESIDENT_IN_SYSCALL] = trace_add_text(sites->writer, "syscall")
	};
	struct stack_locations *stacks = locations_of_stacks(sites, &census->stacks);
	struct map holders = { 0 };

	if (process->image->scheduler != RUNTIME_GC)
		planner_add_caveat(sites->planner,
				   "gccgo's goroutines were found without their "
				   "stacks and locks, which only gc's runtime shows");
	find_holders(census, &holders);
	vector_for_each(resident, &census->residents) {
		struct task *task = map_get_pointer(&process->tasks, resident->g.goid);
		enum resident_state state = resident->state;

		if (state == RESIDENT_ABSENT || (state == RESIDENT_RUNNING && !even_running))
			continue;

		const struct task *holder = map_get_pointer(
			&process->tasks, map_get(&holders, resident->stack.semaphore));

		if (state == RESIDENT_WAITING)
			task->wait_reason = resident->g.wait_reason;
		task_begin_wait(task, state == RESIDENT_RUNNABLE ? STATE_RUNNABLE : STATE_BLOCKED,
				census->time,
				state == RESIDENT_WAITING
					? text_of_wait_reason(registry, process, task->wait_reason)
					: reasons[state]);
		task->last_lock = resident->stack.semaphore;
		task->wait.object = resident_wait_object(resident);
		task->wait.stack = stacks[resident->stack.innermost].innermost;
		task->wait.location = stacks[resident->stack.innermost].waiting;
		task->wait.is_for_mutex = stacks[resident->stack.innermost].is_for_mutex;
		task->wait.holder = holder ? task_writer_id(holder->writer) : 0;
		task->wait.began_earlier = true;
	}
	map_free(&holders);
	free(stacks);
}
