/* Tells the agent which memory it can read without asking the kernel. */
#include "utils/recording/install/installer.h"

/* Joins it to the last range where they touch. What there is no room for is only slower to read. */
static void add_range(struct known_range ranges[KNOWN_RANGES], const struct mapping *mapping)
{
	for (size_t i = 0; i < KNOWN_RANGES; i++) {
		if (ranges[i].size && ranges[i].start + ranges[i].size != mapping->start)
			continue;
		if (!ranges[i].size)
			ranges[i].start = mapping->start;
		ranges[i].size += mapping->end - mapping->start;
		return;
	}
}

/*
 * C programs put guard pages into their variables, so there only what is constant counts. The gaps
 * between segments may hold pages of the kernel's that fault.
 */
static void add_static_data(const struct maps *maps, const struct loaded_module *module, bool is_go,
			    struct agent_settings *settings)
{
	uint64_t end = module->bias + binary_info(module->file->binary)->end;

	vector_for_each(mapping, &maps->mappings)
		if (mapping->start >= module->start && mapping->end <= ALIGN_UP(end, PAGE_BYTES) &&
		    mapping->is_readable &&
		    (mapping->is_writable ? is_go : mapping->inode == module->inode))
			add_range(settings->static_data, mapping);
}

static bool may_be_go_heap(const struct mapping *mapping)
{
	return !mapping->inode && mapping->is_writable && mapping->start % HEAP_CHUNK_SIZE == 0 &&
	       mapping->end % HEAP_CHUNK_SIZE == 0;
}

void describe_readable_memory(const struct installer *installer, const struct maps *maps,
			      const struct image *image, struct agent_settings *settings)
{
	vector_for_each(module, &image->modules)
		if (module->file->is_program || (image->go && module->bias == image->runtime_bias))
			add_static_data(maps, module, image->go, settings);
	if (!image->go || !installer->is_attached)
		return;
	vector_for_each(mapping, &maps->mappings)
		if (may_be_go_heap(mapping))
			add_range(settings->possible_heaps, mapping);
}
