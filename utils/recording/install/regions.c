/* Maps one module's trampolines, and turns its patches into runs of bytes to write. */
#include <errno.h>

#include "utils/recording/install/installer.h"

/* Another thread may take a place between our choosing and our mapping it. */
#define PLACING_ATTEMPTS 8

/* What the trampolines must be near to. */
static struct address_range reached_range(const struct loaded_module *module)
{
	const struct binary_info *info = binary_info(module->file->binary);
	struct address_range range = { info->start, info->end };
	address_ranges code = { 0 };

	if (!TRAMPOLINES_REACH_DATA)
		binary_code_ranges(module->file->binary, &code);
	if (code.count)
		range = (struct address_range){ code.items[0].start, vector_last(&code)->end };
	vector_free(&code);
	return (struct address_range){ module->bias + range.start, module->bias + range.end };
}

/* Gives -ERANGE if there is no room within reach. */
static long map_near(struct target *target, const struct loaded_module *module, uint64_t size)
{
	struct address_range range = reached_range(module);
	struct maps maps = { 0 };
	struct error ignored;
	uint64_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
	long result = -EEXIST;

	for (int i = 0; i < PLACING_ATTEMPTS && result == -EEXIST; i++) {
		uint64_t place =
			maps_read(&maps, target->pid, &ignored)
				? maps_free_place(&maps, range.start, range.end, size + slack,
						  module->is_far ? FAR_GC_REACH : PATCH_REACH)
				: 0;

		place = slack ? ALIGN_UP(place, slack) : place;
		result = place ? TARGET_CALL(target, CALL_MAP_TRAMPOLINES, place, size) : -ERANGE;
		/* An old kernel takes the place as a mere hint. */
		if (result > 0 && (uint64_t)result != place) {
			TARGET_CALL(target, CALL_UNMAP, (uint64_t)result, size);
			result = -EEXIST;
		}
	}
	maps_free(&maps);
	/* A large program's probes would otherwise crowd its own code out of the TLB. */
	if (result > 0 && slack)
		TARGET_CALL(target, CALL_USE_HUGE_PAGES, (uint64_t)result, size);
	return result;
}

static int compare_patches(const void *left, const void *right)
{
	const struct code_patch *a = left;
	const struct code_patch *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static size_t undo_size(const struct patched_module *patched)
{
	size_t size = 0;

	vector_for_each(patch, &patched->patches)
		size += sizeof(struct undo_entry) + ALIGN_UP(patch->size, 4);
	return size;
}

static const uint8_t *original_bytes(const struct loaded_module *module, uint64_t address)
{
	size_t available = 0;

	return binary_bytes(module->file->binary, address, &available);
}

/* Kept in the process itself, so that any later tracer can undo the patches. */
static void add_undo_log(const struct loaded_module *module, struct patched_module *patched)
{
	struct buffer *region = &patched->trampolines;

	vector_for_each(patch, &patched->patches) {
		struct undo_entry entry = { (int32_t)(module->bias + patch->address -
						      module->region.address),
					    patch->size };

		buffer_add(region, &entry, sizeof(entry));
		buffer_add(region, original_bytes(module, patch->address), patch->size);
		while (region->size % 4)
			buffer_add_byte(region, 0);
	}
}

static bool read_original(void *source, uint64_t address, void *bytes, size_t size)
{
	const struct loaded_module *module = source;
	size_t available = 0;
	const uint8_t *original =
		binary_bytes(module->file->binary, address - module->bias, &available);

	/* Where the loader changes code, the file's bytes are not those in the process. */
	return original && size < available && !binary_info(module->file->binary)->relocates_code &&
	       memcpy(bytes, original, size);
}

/* A debugger or another tool may have changed a running process's code. */
static bool is_unchanged(struct target *target, const struct loaded_module *module,
			 const struct code_runs *runs, size_t first)
{
	struct buffer live = { 0 };
	bool is_same = true;

	for (size_t i = first; is_same && i < runs->runs.count; i++) {
		struct code_run run = runs->runs.items[i];

		is_same =
			target->read(target, run.address, buffer_room(&live, run.size), run.size) &&
			memcmp(live.bytes, original_bytes(module, run.address - module->bias),
			       run.size) == 0;
	}
	buffer_free(&live);
	return is_same;
}

bool install_region(struct installer *installer, struct target *target,
		    struct loaded_module *module, struct patcher *patcher, struct code_runs *runs,
		    struct error *error)
{
	struct patched_module *patched = patcher_result(patcher);
	struct agent_region *region = &module->region;
	size_t first_run = runs->runs.count;

	while (patched->trampolines.size % 4)
		buffer_add_byte(&patched->trampolines, 0);
	region->fixups = (uint32_t)patched->trampolines.size;
	region->fixup_count = (uint32_t)patched->fixups.count;
	region->undo = region->fixups + region->fixup_count * (uint32_t)sizeof(struct fixup);
	region->undo_size = installer->is_attached ? (uint32_t)undo_size(patched) : 0;
	region->size = (uint32_t)ALIGN_UP((uint64_t)region->undo + region->undo_size, PAGE_BYTES);

	if (!target_allows(target, CALL_BIT(CALL_MAP_TRAMPOLINES), error))
		return false;

	long address = map_near(target, module, region->size);

	module->lacks_room = address == -ERANGE;
	if (module->lacks_room)
		return fail(error,
			    "there is no free memory near enough to %s for its probes; build it "
			    "with -pie or -buildmode=pie, or with less static data",
			    module->file->name);
	if (address < 0)
		return fail_in_process(target, "map trampolines", address, error);
	region->address = (uint64_t)address;
	region->module_start = module->start;
	region->module_inode = module->inode;
	module->detours = xmemdup(&patched->detours, sizeof(patched->detours));
	patched->detours = (struct detours){ 0 };
	vector_push(&installer->detours, module->detours);
	patcher_place(patcher, region->address);
	vector_sort(&patched->patches, compare_patches);
	buffer_add(&patched->trampolines, patched->fixups.items, region->undo - region->fixups);
	if (installer->is_attached)
		add_undo_log(module, patched);
	if (!target->write_code(target, region->address, patched->trampolines.bytes,
				patched->trampolines.size))
		return fail_in_process(target, "write trampolines", -EACCES, error);
	vector_for_each(patch, &patched->patches)
		code_runs_add(runs, module->bias + patch->address,
			      patched->patch_bytes.bytes + patch->offset, patch->size,
			      (struct gap_reader){ read_original, module });
	if (installer->is_attached && !is_unchanged(target, module, runs, first_run))
		return fail(error,
			    "the code of %s in process %d is not that of the file; detach any "
			    "debugger or probe from it first",
			    module->file->name, target->pid);
	for (size_t i = 0; installer->keeps_live_probes && target->pid == installer->program &&
			   i < patched->probe_calls.count;
	     i++)
		vector_push(&installer->live_probes,
			    (struct live_probe){ patched->probe_calls.items[i].word,
						 region->address +
							 patched->probe_calls.items[i].offset });
	return true;
}
