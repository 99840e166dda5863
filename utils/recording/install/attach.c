/*
 * Patches a running process, and takes the patches out again. Everything is planned and mapped
 * while the process runs; it stands still only for the writes. Each step leaves it working, so that
 * tracer may die between any two.
 */
#include "utils/recording/install/attach.h"

#include <errno.h>
#include <unistd.h>

#include "utils/program/go/runtime_names.h"
#include "utils/recording/process/freeze.h"
#include "utils/recording/process/sandbox.h"

/* A thread is in a signal handler, or in the agent, for microseconds. */
#define ATTEMPTS 50
#define MICROSECONDS_BETWEEN_ATTEMPTS 500

/* An earlier tracer that was killed is detaching in the background. */
#define WAITS_FOR_EARLIER_TRACER 300
#define MICROSECONDS_FOR_EARLIER_TRACER 10000

/* A region's tables, as read back from the process. */
struct region_tables {
	uint64_t address;
	struct buffer fixups, undo;
};

struct installation {
	uint64_t block, block_end, agent_address;
	struct agent agent;
	struct region_tables regions[MAX_REGIONS];
	uint64_t unsafe_start, unsafe_end; /* code from which a thread can reach a patch unseen */
};

static bool read_table(struct target *target, uint64_t address, size_t size, struct buffer *table)
{
	table->size = size;
	table->bytes = xmalloc(size);
	return target->read(target, address, table->bytes, size);
}

static bool is_still_loaded(const struct maps *maps, const struct agent_region *region)
{
	vector_for_each(mapping, &maps->mappings)
		if (mapping->start == region->module_start)
			return mapping->inode == region->module_inode;
	return false;
}

static bool read_regions(struct target *target, const struct maps *maps, struct installation *found)
{
	const struct agent_settings *settings = &found->agent.settings;

	for (uint32_t i = 0; i < settings->region_count; i++) {
		const struct agent_region *region = &settings->regions[i];
		struct region_tables *tables = &found->regions[i];
		uint64_t fixups_size = (uint64_t)region->fixup_count * sizeof(struct fixup);

		tables->address = region->address;
		if (!is_still_loaded(maps, region))
			continue;
		if (region->size > PATCH_REACH || fixups_size + region->undo_size > region->size ||
		    !read_table(target, region->address + region->fixups, fixups_size,
				&tables->fixups) ||
		    !read_table(target, region->address + region->undo, region->undo_size,
				&tables->undo))
			return false;
	}
	return true;
}

static void installation_free(struct installation *found)
{
	for (size_t i = 0; i < MAX_REGIONS; i++) {
		buffer_free(&found->regions[i].fixups);
		buffer_free(&found->regions[i].undo);
	}
}

/* Leaves found->block 0 if the process has no agent. */
static bool find_installation(struct target *target, const struct agent_file *file,
			      struct installation *found, struct error *error)
{
	struct maps maps = { 0 };
	bool has_maps = maps_read(&maps, target->pid, error);
	const struct mapping *session = maps_find(&maps, "/memfd:" SESSION_NAME);

	if (session) {
		found->block = session->start - agent_block_session(file, 0);
		found->block_end = session->end;
		found->agent_address = found->block + file->agent;
	}

	const struct agent_settings *settings = &found->agent.settings;
	bool is_ours =
		!session ||
		(target->read(target, found->agent_address, &found->agent, sizeof(found->agent)) &&
		 found->agent.version == AGENT_VERSION &&
		 (!settings->image || settings->is_attached) &&
		 settings->region_count <= MAX_REGIONS && read_regions(target, &maps, found));

	maps_free(&maps);
	return has_maps &&
	       (is_ours ||
		fail(error,
		     "process %d was started by tracer, or attached by another version of it; "
		     "restart the process to attach",
		     target->pid));
}

static bool is_mapped_by_us(const struct installation *found, uint64_t pc)
{
	const struct agent_settings *settings = &found->agent.settings;

	for (uint32_t i = 0; i < settings->region_count; i++)
		if (pc - settings->regions[i].address < settings->regions[i].size)
			return true;
	return pc >= found->block && pc < found->block_end;
}

static uint64_t fixed_pc(const struct installation *found, enum fixup_kind kind, uint64_t pc)
{
	for (uint32_t i = 0; i < found->agent.settings.region_count; i++) {
		const struct region_tables *tables = &found->regions[i];

		if (apply_fixup((const struct fixup *)tables->fixups.bytes,
				(uint32_t)(tables->fixups.size / sizeof(struct fixup)),
				tables->address, kind, &pc))
			break;
	}
	return pc;
}

/* Go's handler may have read the counter in its frame already, so it is better left to finish. */
static bool is_settled(const struct freeze *freeze, const struct installation *found,
		       enum fixup_kind kind)
{
	vector_for_each(point, &freeze->points)
		if ((point->slot && fixed_pc(found, kind, point->pc) != point->pc) ||
		    (point->pc >= found->unsafe_start && point->pc < found->unsafe_end))
			return false;
	return true;
}

/*
 * Stops the process and moves its threads off the bytes that are about to change. A frame that is
 * still in the way after every attempt was left by a handler long gone, or by one that blocks.
 */
static bool freeze_clear_of(struct attachment *attachment, struct freeze *freeze,
			    const struct installation *found, enum fixup_kind kind,
			    struct error *error)
{
	for (int attempt = 1;; attempt++) {
		if (!freeze_begin(freeze, &attachment->tracee, error))
			return false;

		bool suits_census = kind != FIXUP_INSIDE || attempt >= CENSUS_ATTEMPTS ||
				    census_is_settled(&attachment->census, freeze);

		if (attempt == ATTEMPTS || (suits_census && is_settled(freeze, found, kind)))
			break;
		freeze_end(freeze);
		usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
	}
	vector_for_each(point, &freeze->points) {
		uint64_t pc = fixed_pc(found, kind, point->pc);

		/* Those that were moved already go on in the trampolines, which is harmless. */
		if (pc != point->pc && !freeze_move(freeze, point, pc)) {
			freeze_end(freeze);
			return fail(
				error,
				"a thread of process %d could not be moved off the code that was "
				"to change, so nothing was changed; try again",
				attachment->tracee.target.pid);
		}
	}
	return true;
}

static bool read_live(void *source, uint64_t address, void *bytes, size_t size)
{
	struct target *target = source;

	return target->read(target, address, bytes, size);
}

static bool read_undo_runs(struct target *target, const struct region_tables *tables,
			   struct code_runs *runs)
{
	for (size_t at = 0; tables->undo.size - at >= sizeof(struct undo_entry);) {
		struct undo_entry entry;

		memcpy(&entry, tables->undo.bytes + at, sizeof(entry));
		at += sizeof(entry);
		if (ALIGN_UP((size_t)entry.size, 4) > tables->undo.size - at)
			return false;
		code_runs_add(runs, tables->address + (uint64_t)entry.offset,
			      tables->undo.bytes + at, entry.size,
			      (struct gap_reader){ read_live, target });
		at += ALIGN_UP(entry.size, 4);
	}
	return true;
}

static bool write_while_frozen(struct attachment *attachment, const struct installation *found,
			       enum fixup_kind kind, const struct code_runs *runs,
			       struct error *error)
{
	struct freeze freeze;

	if (!freeze_clear_of(attachment, &freeze, found, kind, error))
		return false;

	if (kind == FIXUP_INSIDE)
		attachment->has_census = census_take(&attachment->census, &freeze);

	/* From here on the agent sees for itself when the process enters a sandbox. */
	bool is_written =
		(kind != FIXUP_INSIDE || sandbox_is_unchanged(&attachment->tracee, error)) &&
		code_runs_write(runs, &attachment->tracee.target, error);

	attachment->pause = freeze_end(&freeze);
	return is_written;
}

static bool restore_code(struct attachment *attachment, const struct installation *found,
			 struct error *error)
{
	struct target *target = &attachment->tracee.target;
	struct code_runs runs = { 0 };
	const uint64_t stopped = true;
	bool is_read = true;

	for (uint32_t i = 0; is_read && i < found->agent.settings.region_count; i++)
		is_read = read_undo_runs(target, &found->regions[i], &runs);

	bool is_restored =
		(is_read || fail_in_process(target, "read the original code", -EIO, error)) &&
		write_while_frozen(attachment, found, FIXUP_ISLAND, &runs, error);

	target->write(target, found->agent_address + offsetof(struct agent, stopped), &stopped,
		      sizeof(stopped));
	code_runs_free(&runs);
	return is_restored;
}

/* The agent calls out only to read the clock and an unwinder's frame. */
static bool is_in_use(const struct freeze *freeze, const struct installation *found,
		      bool counts_frames)
{
	const struct agent_settings *settings = &found->agent.settings;

	vector_for_each(point, &freeze->points)
		if ((!point->slot || counts_frames) &&
		    (is_mapped_by_us(found, point->pc) ||
		     point->pc - settings->frame_of_context < 16 ||
		     (settings->clock_gettime &&
		      point->pc - settings->clock_gettime + 2 * PAGE_BYTES < 4 * PAGE_BYTES)))
			return true;
	return false;
}

static bool unmap_all(struct attachment *attachment, struct installation *found,
		      struct error *error)
{
	struct target *target = &attachment->tracee.target;
	struct agent_settings *settings = &found->agent.settings;
	uint32_t count = settings->region_count;

	if (!sandbox_examine(&attachment->tracee, error) ||
	    !target_allows(target, CALL_BIT(CALL_UNMAP), error))
		return false;
	/* Struck from the list first: a later tracer must not unmap what has been mapped anew. */
	settings->region_count = 0;
	target->write(target, found->agent_address, &found->agent, sizeof(found->agent));
	for (uint32_t i = 0; i < count; i++)
		TARGET_CALL(target, CALL_UNMAP, settings->regions[i].address,
			    settings->regions[i].size);
	TARGET_CALL(target, CALL_UNMAP, found->block, found->block_end - found->block);
	return true;
}

static bool unmap_when_unused(struct attachment *attachment, struct installation *found,
			      struct error *error)
{
	struct target *target = &attachment->tracee.target;
	const struct agent_settings *settings = &found->agent.settings;
	bool is_used = true;

	/* A frame that outlasts most attempts is a stale one. */
	for (int attempt = 0; is_used && attempt < 2 * ATTEMPTS; attempt++) {
		struct freeze freeze;

		usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
		if (!freeze_begin(&freeze, &attachment->tracee, error))
			return false;
		is_used = is_in_use(&freeze, found,
				    attempt < ATTEMPTS || settings->scheduler != RUNTIME_GC);
		freeze_end(&freeze);
	}
	if (is_used)
		return fail(error,
			    "a thread of process %d is still inside an earlier probe; its code is "
			    "restored, so try again later",
			    target->pid);

	return unmap_all(attachment, found, error);
}

static bool has_live_tracer(struct target *target, const struct installation *found)
{
	uint32_t recorder = 0;

	return found->block &&
	       target->read(target,
			    found->agent.settings.session + offsetof(struct session, recorder),
			    &recorder, sizeof(recorder)) &&
	       (recorder & FUTEX_TID_MASK);
}

bool detach(struct attachment *attachment, const struct agent_file *file, struct error *error)
{
	struct installation found = { 0 };
	struct error ignored;
	bool is_done = find_installation(&attachment->tracee.target, file, &found, error) &&
		       (!found.block || restore_code(attachment, &found, error));

	/* What is still in use does no harm, and the next attach takes it away. */
	if (is_done && found.block)
		unmap_when_unused(attachment, &found, &ignored);
	installation_free(&found);
	return is_done;
}

static bool clean_up_earlier(struct attachment *attachment, const struct agent_file *file,
			     struct error *error)
{
	struct target *target = &attachment->tracee.target;

	for (int i = 0; i < WAITS_FOR_EARLIER_TRACER; i++) {
		struct installation found = { 0 };
		bool is_done = find_installation(target, file, &found, error);
		bool is_taken = is_done && has_live_tracer(target, &found);

		if (is_done && found.block && !is_taken)
			is_done = restore_code(attachment, &found, error) &&
				  unmap_when_unused(attachment, &found, error);
		installation_free(&found);
		if (!is_taken)
			return is_done;
		usleep(MICROSECONDS_FOR_EARLIER_TRACER);
	}
	return fail(error, "process %d is being traced by another tracer; end that one first",
		    target->pid);
}

bool attach_check(struct attachment *attachment, pid_t pid, struct planner *planner,
		  struct error *error)
{
	struct maps maps = { 0 };
	module_list modules = { 0 };
	bool is_traceable =
		tracee_open(&attachment->tracee, (struct held_thread){ .pid = pid }, error) &&
		maps_read(&maps, pid, error) &&
		list_modules(planner, pid, &maps, NULL, &modules, error) &&
		planner_check_program(planner, modules.items[0].file, error);

	if (is_traceable)
		attachment->tracee.thread.restarts_waits =
			binary_info(modules.items[0].file->binary)->runtime == RUNTIME_C;
	vector_free(&modules);
	maps_free(&maps);
	return is_traceable;
}

/* A goroutine in asyncPreempt may be past the hook that would move it off a patch. */
static void find_unsafe_code(const struct installer *installer, struct installation *found)
{
	const struct image *image = *vector_last(&installer->images);
	const struct loaded_module *program = &image->modules.items[0];
	struct binary_symbol symbol;

	if (image->scheduler != RUNTIME_GC ||
	    !binary_find_symbol(program->file->binary, GO_PREEMPTS, &symbol))
		return;
	found->unsafe_start = program->bias + symbol.address;
	found->unsafe_end = found->unsafe_start + symbol.size;
}

/* An agent that may not ask for its process's id goes by the one that tracer knows. */
static void tell_identity(struct target *target, const struct installation *found)
{
	const struct agent_settings *settings = &found->agent.settings;
	uint32_t pid = (uint32_t)target->pid;

	if (settings->forbidden_calls & CALL_BIT(CALL_GET_PID))
		target->write(target, settings->threads + offsetof(struct agent_threads, pid), &pid,
			      sizeof(pid));
}

bool attach(struct attachment *attachment, struct installer *installer, struct error *error)
{
	struct target *target = &attachment->tracee.target;
	struct installation found = { 0 };
	struct code_runs runs = { 0 };
	uint64_t agent = 0;
	struct error ignored;

	target->has_locked_memory = status_number(target->pid, "VmLck", 10);
	if (!clean_up_earlier(attachment, &installer->agent_file, error) ||
	    !sandbox_examine(&attachment->tracee, error) ||
	    !tracee_hold(&attachment->tracee, error))
		return false;

	bool is_injected = inject_agent(installer, target, &agent, error);

	tracee_release(&attachment->tracee);

	bool is_attached = is_injected &&
			   installer_prepare(installer, target, agent, &runs, error) &&
			   find_installation(target, &installer->agent_file, &found, error);

	if (is_attached) {
		find_unsafe_code(installer, &found);
		tell_identity(target, &found);
		census_prepare(&attachment->census, &attachment->tracee,
			       *vector_last(&installer->images));
		is_attached = write_while_frozen(attachment, &found, FIXUP_INSIDE, &runs, error);
	}
	if (is_injected && !is_attached)
		detach(attachment, &installer->agent_file, &ignored);
	installation_free(&found);
	code_runs_free(&runs);
	return is_attached;
}
