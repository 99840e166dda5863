/* Brings a process's code in line with the plan, at its start and whenever its modules change. */
#include "utils/recording/install/installer.h"

#include "utils/base/sorted.h"

#include <errno.h>

#include "utils/recording/plan/confinement.h"
#include "utils/recording/plan/gates.h"
#include "utils/recording/plan/hooks.h"

struct update {
	struct installer *installer;
	struct target *target;
	uint64_t agent;
	struct agent_settings settings;
	uint32_t listed_before; /* regions, as the process has them */
	struct maps maps;
	const struct image *earlier;
	struct image *image;
};

void installer_free(struct installer *installer)
{
	vector_for_each(image, &installer->images) {
		vector_free(&(*image)->modules);
		free(*image);
	}
	vector_free(&installer->images);
	vector_free(&installer->live_probes);
	vector_for_each(detours, &installer->detours) {
		detours_free(*detours);
		free(*detours);
	}
	vector_free(&installer->detours);
	vector_free(&installer->execs);
	agent_file_close(&installer->agent_file);
}

const struct image *installer_image(const struct installer *installer, uint32_t id)
{
	return id && id <= installer->images.count ? installer->images.items[id - 1] : NULL;
}

bool image_traces_something(const struct image *image)
{
	vector_for_each(module, &image->modules)
		if (module->file->plans)
			return true;
	return false;
}

const struct loaded_module *image_module_holding(const struct image *image, uint64_t address)
{
	vector_for_each(module, &image->modules) {
		const struct binary_info *info = binary_info(module->file->binary);

		if (address - module->bias >= info->start && address - module->bias < info->end)
			return module;
	}
	return NULL;
}

static int compare_with_copy(const void *offset, const void *item)
{
	const struct moved_work *copy = item;
	uint64_t wanted = *(const uint64_t *)offset;

	return wanted < copy->offset ? -1 : wanted >= copy->offset + copy->size;
}

/* They are sorted only now, so that no program's start waits for that. */
static bool ends_detour(struct detours *detours, uint64_t address)
{
	if (!detours->is_sorted)
		vector_sort(&detours->ends, compare_first_words);
	detours->is_sorted = true;
	return detours->ends.count && bsearch(&address, detours->ends.items, detours->ends.count,
					      sizeof(address), compare_first_words);
}

uint64_t image_program_address(const struct image *image, uint64_t address)
{
	vector_for_each(module, &image->modules) {
		struct detours *detours = module->detours;
		uint64_t offset = address - module->region.address;

		if (detours && ends_detour(detours, address - module->bias))
			return 0;
		if (!detours || offset >= module->region.size)
			continue;

		const struct moved_work *copy =
			detours->moved_work.count ? bsearch(&offset, detours->moved_work.items,
							    detours->moved_work.count,
							    sizeof(*copy), compare_with_copy)
						  : NULL;

		return copy ? module->bias + copy->address : 0;
	}
	return address >= image->agent_start && address < image->agent_end ? 0 : address;
}

static const struct loaded_module *same_module(const struct image *image,
					       const struct loaded_module *module)
{
	const struct loaded_module *other = image_module_at(image, module->start);

	return other && other->file == module->file ? other : NULL;
}

/* A signal's handler may be searching the regions, so their count grows only after they are whole.
 */
static bool write_settings(struct update *update, uint64_t address)
{
	struct target *target = update->target;
	struct agent_settings early = update->settings;
	uint32_t count = early.region_count;

	early.region_count = MIN(count, update->listed_before);
	return target->write(target, address, &early, sizeof(early)) &&
	       (early.region_count == count ||
		target->write(target, address + offsetof(struct agent_settings, region_count),
			      &count, sizeof(count)));
}

static bool transfer_settings(struct update *update, bool is_write, struct error *error)
{
	struct target *target = update->target;
	uint64_t address = update->agent + offsetof(struct agent, settings);
	bool is_done = is_write ? write_settings(update, address)
				: target->read(target, address, &update->settings,
					       sizeof(update->settings));

	update->listed_before = update->settings.region_count;
	return is_done || fail_in_process(target, "reach the agent", -ESRCH, error);
}

static struct module_job job_for(struct update *update, const struct loaded_module *module)
{
	const struct agent_file *file = &update->installer->agent_file;

	return (struct module_job){ .modules = &update->image->modules,
				    .module = module,
				    .settings = &update->settings,
				    .agent = update->agent,
				    .agent_entry = update->agent - file->agent + file->entry,
				    .is_attached = update->installer->is_attached };
}

/* Only Go's signal hook and a later detach need to find a region. */
static bool is_listed(const struct update *update)
{
	return update->image->scheduler != RUNTIME_C || update->installer->is_attached;
}

static bool plan_and_install(struct update *update, struct loaded_module *module,
			     struct code_runs *runs, struct error *error)
{
	struct agent_settings before = update->settings;
	struct module_job job = job_for(update, module);
	struct patcher *patcher = NULL;
	bool is_done = planner_plan_module(update->installer->planner, &job, &patcher, error) &&
		       (!patcher || install_region(update->installer, update->target, module,
						   patcher, runs, error));

	patcher_free(patcher);
	if (module->lacks_room)
		update->settings = before;
	return is_done;
}

static bool install_module(struct update *update, struct loaded_module *module,
			   struct code_runs *runs, struct error *error)
{
	struct agent_settings *settings = &update->settings;

	settings->may_confine_unseen |= file_may_confine_unseen(module->file);
	if (settings->region_count == MAX_REGIONS) {
		if (module->file->plans)
			planner_add_caveat(update->installer->planner,
					   "%s is not traced: at most %d "
					   "modules of one process are",
					   module->file->name, MAX_REGIONS);
		return true;
	}

	bool is_done = plan_and_install(update, module, runs, error);

	if (module->lacks_room && FAR_GC_REACH && module->runtime == RUNTIME_GC) {
		module->is_far = true;
		is_done = plan_and_install(update, module, runs, error);
	} else if (module->lacks_room && !module->file->is_program &&
		   !file_holds_go_runtime(module->file)) {
		planner_add_caveat(update->installer->planner,
				   "%s is neither traced nor watched: there is no free memory near "
				   "enough to it",
				   module->file->name);
		is_done = settings->may_confine_unseen = true;
	}
	settings->may_confine_unseen |= module->file->lacks_hook;
	if (module->region.address && is_listed(update))
		settings->regions[settings->region_count++] = module->region;
	return is_done;
}

static void keep_modules(struct update *update, const struct image *earlier)
{
	struct image *image = update->image;
	/* An entry that moves may be read half old, but a detach must not restore what is unloaded.
	 */
	bool closes_gaps =
		update->installer->is_attached || update->settings.region_count > MAX_REGIONS / 2;

	image->scheduler = earlier->scheduler;
	image->go = earlier->go;
	image->runtime_bias = earlier->runtime_bias;
	if (closes_gaps)
		update->settings.region_count = 0;
	vector_for_each(module, &earlier->modules) {
		bool kept = same_module(image, module);

		if (closes_gaps && kept && module->region.address && is_listed(update))
			update->settings.regions[update->settings.region_count++] = module->region;
		/* In Go a signal handler may be searching the region, and a budget may write it. */
		if (!kept && module->region.address && !is_listed(update) &&
		    !update->installer->keeps_live_probes)
			TARGET_CALL(update->target, CALL_UNMAP, module->region.address,
				    module->region.size);
	}
}

static bool begin_update(struct update *update, struct error *error)
{
	struct installer *installer = update->installer;

	update->image = xcalloc(1, sizeof(*update->image));
	update->image->pid = update->target->pid;
	if (!maps_read(&update->maps, update->target->pid, error))
		return false;
	/* A pid from another namespace names some other process here. */
	if (update->agent && !channel_is_mapped(installer->channel, &update->maps))
		return fail(error,
			    "a process in another PID namespace loaded code, which is not traced");
	if (update->agent && !transfer_settings(update, false, error))
		return false;
	update->earlier = installer_image(installer, update->settings.image);
	return list_modules(installer->planner, update->target->pid, &update->maps, update->earlier,
			    &update->image->modules, error);
}

static void end_update(struct update *update)
{
	maps_free(&update->maps);
	if (update->image->id)
		return;
	vector_free(&update->image->modules);
	free(update->image);
}

static bool has_same_modules(const struct image *a, const struct image *b)
{
	size_t same = 0;

	vector_for_each(module, &a->modules) {
		const struct loaded_module *other = same_module(b, module);

		same += other && other->region.address == module->region.address &&
			other->inode == module->inode;
	}
	return same == a->modules.count && same == b->modules.count;
}

/* Returns its id. A program that loads and unloads plugins comes back to its recent images. */
static uint32_t keep_image(struct update *update)
{
	enum {
		RECENT_IMAGES = 16
	};
	struct installer *installer = update->installer;
	struct image *image = update->image;
	size_t count = installer->images.count;

	image->agent_start = update->agent - installer->agent_file.agent;
	image->agent_end = image->agent_start + installer->agent_file.size;
	for (size_t i = count - MIN(count, RECENT_IMAGES); update->earlier && i < count; i++)
		if (installer->images.items[i]->lineage == update->earlier->lineage &&
		    has_same_modules(installer->images.items[i], image))
			return installer->images.items[i]->id;
	vector_push(&installer->images, image);
	image->id = (uint32_t)installer->images.count;
	image->lineage = update->earlier ? update->earlier->lineage : image->id;
	return image->id;
}

static bool prepare(struct update *update, struct code_runs *runs, struct error *error)
{
	struct installer *installer = update->installer;
	struct image *image = update->image;
	const struct image *earlier = update->earlier;

	if (earlier)
		keep_modules(update, earlier);
	else if (!describe_runtime(installer, update->target, &update->maps, image,
				   &update->settings, error) ||
		 !map_thread_table(update->target, &update->settings.threads, error) ||
		 !install_signal_triggers(installer, update->target, update->agent,
					  &update->settings, error))
		return false;
	vector_for_each(module, &image->modules) {
		/* gccgo runs C on the goroutine's stack, but gc leaves that for the thread's. */
		bool is_c_in_gc = image->scheduler == RUNTIME_GC && !module->file->is_program;

		module->runtime = is_c_in_gc ? RUNTIME_C : image->scheduler;
		if (!is_c_in_gc && !planner_survey(installer->planner, module->file, error))
			return false;
	}

	if (!earlier)
		gates_describe(installer->planner, image->modules.items, installer->is_attached,
			       &update->settings.gates);

	bool is_done = planner_check_modules(installer->planner, &image->modules, error);

	for (size_t i = 0; is_done && i < image->modules.count; i++)
		if (!same_module(earlier, &image->modules.items[i]))
			is_done = install_module(update, &image->modules.items[i], runs, error);
	if (update->settings.may_confine_unseen)
		update->settings.forbidden_calls |= DISPENSABLE_CALLS;
	update->settings.image = keep_image(update);
	/* Even after a failure, so that the regions can be found and unmapped. */
	struct error ignored;

	return transfer_settings(update, true, is_done ? error : &ignored) && is_done;
}

bool installer_prepare(struct installer *installer, struct target *target, uint64_t agent,
		       struct code_runs *runs, struct error *error)
{
	struct update update = { .installer = installer, .target = target, .agent = agent };
	bool is_done = begin_update(&update, error) && prepare(&update, runs, error);

	end_update(&update);
	return is_done;
}

bool installer_update(struct installer *installer, struct target *target, uint64_t agent,
		      struct error *error)
{
	struct code_runs runs = { 0 };
	bool is_done = installer_prepare(installer, target, agent, &runs, error) &&
		       code_runs_write(&runs, target, error);

	code_runs_free(&runs);
	return is_done;
}

/* Before the loader and libc have run there are no libraries, and no threads to tell apart. */
static bool install_start_hook(struct update *update, struct error *error)
{
	struct loaded_module *module = vector_last(&update->image->modules);
	struct patcher *patcher = NULL;
	struct code_runs runs = { 0 };

	if (!inject_agent(update->installer, update->target, &update->agent, error))
		return false;

	struct module_job job = job_for(update, module);
	bool is_done =
		transfer_settings(update, false, error) &&
		planner_plan_start(&job, &patcher, error) &&
		install_region(update->installer, update->target, module, patcher, &runs, error) &&
		transfer_settings(update, true, error) &&
		code_runs_write(&runs, update->target, error);
	patcher_free(patcher);
	code_runs_free(&runs);
	return is_done;
}

bool installer_start(struct installer *installer, struct target *target, struct error *error)
{
	struct update update = { .installer = installer, .target = target };
	bool is_done = begin_update(&update, error);

	if (is_done &&
	    binary_info(update.image->modules.items[0].file->binary)->runtime == RUNTIME_GC)
		is_done = go_runtime_read(update.image->modules.items[0].file->binary, error) &&
			  inject_agent(installer, target, &update.agent, error) &&
			  installer_update(installer, target, update.agent, error);
	else if (is_done)
		is_done = install_start_hook(&update, error);
	end_update(&update);
	return is_done;
}
