/* Takes a census of a process that has no probes, and writes it as a trace. */
#include "utils/recording/recorder/glance.h"

#include <stdio.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/recording/calls/residents.h"
#include "utils/recording/plan/hooks.h"

struct glance {
	struct planner *planner;
	struct tracee tracee;
	struct image image;
	struct census census;
	uint64_t pause;
};

static bool find_runtime(struct glance *glance, struct error *error)
{
	struct image *image = &glance->image;
	struct maps maps = { 0 };
	bool has_modules =
		maps_read(&maps, image->pid, error) &&
		list_modules(glance->planner, image->pid, &maps, NULL, &image->modules, error);

	maps_free(&maps);
	if (!has_modules)
		return false;
	vector_for_each(module, &image->modules)
		if (file_holds_go_runtime(module->file)) {
			image->scheduler = binary_info(module->file->binary)->runtime;
			image->go = go_runtime_read(module->file->binary, error);
			return image->go;
		}
	return fail(error, "process %d runs %s, which is no Go program; try tracer record -p %d",
		    image->pid, image->modules.items[0].file->path, image->pid);
}

static bool take_census(struct glance *glance, struct error *error)
{
	struct freeze freeze;

	census_prepare(&glance->census, &glance->tracee, &glance->image);
	for (int attempt = 1;; attempt++) {
		if (!freeze_begin(&freeze, &glance->tracee, error))
			return false;
		if (attempt == CENSUS_ATTEMPTS || census_is_settled(&glance->census, &freeze))
			break;
		freeze_end(&freeze);
	}

	bool is_taken = census_take(&glance->census, &freeze);

	glance->pause = freeze_end(&freeze);
	return is_taken || fail(error,
				"cannot read the list of goroutines of process %d; tracer record "
				"-p shows those that move",
				glance->image.pid);
}

static bool someone_waits_for_mutex(const struct process *process)
{
	map_for_each(entry, &process->tasks)
		if (((const struct task *)entry->pointer)->wait.is_for_mutex)
			return true;
	return false;
}

/*
 * A busy lock and a deadlocked one look alike at any one moment, so this looks again a little
 * later. It ends the waits that cannot be said to have lasted, and returns the time until which the
 * others did.
 */
static uint64_t tell_stuck_from_busy(struct census *census, struct process *process)
{
	struct map busy_locks = { 0 };

	if (!someone_waits_for_mutex(process))
		return census->time;
	usleep(STUCK_AFTER / NS_PER_US);

	uint64_t end = monotonic_time();

	census_look_again(census);
	vector_for_each(resident, &census->residents)
		if (resident->has_moved && resident->stack.semaphore)
			map_put(&busy_locks, resident->stack.semaphore, true);
	vector_for_each(resident, &census->residents)
		if (resident->state != RESIDENT_ABSENT &&
		    (resident->state != RESIDENT_WAITING || resident->has_moved ||
		     map_get(&busy_locks, resident->stack.semaphore)))
			task_end_wait(map_get_pointer(&process->tasks, resident->g.goid),
				      census->time, true);
	map_free(&busy_locks);
	return end;
}

static bool write_trace(struct glance *glance, const char *directory, struct error *error)
{
	struct trace_writer *writer = trace_writer_create(
		&(struct trace_writer_options){ .directory = directory }, error);

	if (!writer)
		return false;

	char pause[32];
	struct task_registry *registry = xcalloc(1, sizeof(*registry));

	registry->calls.sites = (struct site_table){ .planner = glance->planner, .writer = writer };

	struct process *process = residents_begin(registry, &glance->image, &glance->census);

	residents_begin_waits(registry, process, &glance->census, true);

	uint64_t end = tell_stuck_from_busy(&glance->census, process);

	snprintf(pause, sizeof(pause), "%.1f ms", (double)glance->pause / NS_PER_MS);
	trace_set_fact(writer, PAUSE_FACT, pause);
	vector_for_each(caveat, &glance->planner->caveats)
		trace_add_caveat(writer, caveat->sentence);
	process_end(registry, process, end);
	free(process);
	map_free(&registry->processes);
	free(registry);
	return trace_writer_finish(writer, end, error);
}

bool glance_at(pid_t pid, const char *directory, struct error *error)
{
	struct glance glance = { .planner = planner_create(&(struct plan_options){ .events = true },
							   error),
				 .tracee.memory = -1,
				 .image.pid = pid };
	bool is_done = glance.planner &&
		       tracee_open(&glance.tracee, (struct held_thread){ .pid = pid }, error) &&
		       find_runtime(&glance, error) && take_census(&glance, error) &&
		       write_trace(&glance, directory, error);

	census_free(&glance.census);
	vector_free(&glance.image.modules);
	tracee_close(&glance.tracee);
	planner_free(glance.planner);
	return is_done;
}
