/* Finds out what the agent must know of a process: where its threads keep their id and their g. */
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include "utils/program/go/runtime_names.h"
#include "utils/recording/install/installer.h"
#include "utils/recording/plan/hooks.h"

#define MAX_LOADED_MODULES 4096

static bool read_word(struct target *target, uint64_t address, uint64_t *word)
{
	return target->read(target, address, word, sizeof(*word));
}

/* Only the loader and libc are searched, since a miss in a large file is slow. */
static const struct loaded_module *find_in_libc(const struct image *image, const char *name,
						struct binary_symbol *symbol)
{
	vector_for_each(module, &image->modules) {
		const char *file = module->file->name;

		if ((image->modules.count == 1 || strncmp(file, "libc.", 5) == 0 ||
		     strncmp(file, "ld-", 3) == 0) &&
		    binary_find_symbol(module->file->binary, name, symbol))
			return module;
	}
	return NULL;
}

static bool read_from_libc(struct target *target, const struct image *image, const char *name,
			   void *bytes, size_t size)
{
	struct binary_symbol symbol;
	const struct loaded_module *libc = find_in_libc(image, name, &symbol);

	return libc && target->read(target, libc->bias + symbol.address, bytes, size);
}

/* Outwards from the thread pointer, so as not to run into memory that is not there. */
static bool search_for_thread_id(struct target *target, int32_t *offset)
{
	const int32_t farthest = 2048;
	uint32_t words[16];

	for (int32_t done = 0; target->thread_pointer && done < farthest; done += sizeof(words)) {
		int32_t start = THREAD_ENDS_AT_POINTER ? -done - (int32_t)sizeof(words) : done;

		if (!target->read(target, target->thread_pointer + (uint64_t)start, words,
				  sizeof(words)))
			return false;
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			*offset = start + (int32_t)(i * sizeof(words[0]));
			if (words[i] == (uint32_t)target->tid)
				return true;
		}
	}
	return false;
}

/* glibc describes the field for debuggers. Elsewhere it is the one that holds this thread's id. */
static bool find_thread_id(struct target *target, const struct image *image, int32_t *offset)
{
	struct {
		uint32_t bits, count, offset;
	} field;
	uint32_t size = 0;

	if (!read_from_libc(target, image, "_thread_db_pthread_tid", &field, sizeof(field)) ||
	    (THREAD_ENDS_AT_POINTER &&
	     !read_from_libc(target, image, "_thread_db_sizeof_pthread", &size, sizeof(size))))
		return search_for_thread_id(target, offset);
	*offset = (int32_t)(field.offset - size);
	return true;
}

static bool has_tls_at(const struct image *image, uint64_t bias)
{
	vector_for_each(module, &image->modules)
		if (module->bias == bias)
			return binary_info(module->file->binary)->tls_size;
	return false;
}

/* The loader numbers the modules that have thread-local storage in the order of its own list. */
static bool find_tls_block(struct target *target, const struct image *image,
			   const struct loaded_module *module, int64_t *offset)
{
	const struct binary_info *info = binary_info(module->file->binary);
	struct binary_symbol symbol;
	const struct loaded_module *loader = find_in_libc(image, "_r_debug", &symbol);
	uint64_t next = 0;
	uint64_t number = 0;
	uint64_t table = 0;
	uint64_t block = 0;
	struct link_map link = { 0 };

	if (module->file->is_program) {
		*offset = static_tls_offset(info->tls_size, info->tls_align);
		return true;
	}
	if (!loader ||
	    !read_word(target, loader->bias + symbol.address + offsetof(struct r_debug, r_map),
		       &next))
		return false;
	for (size_t i = 0; link.l_addr != module->bias; i++, next = (uintptr_t)link.l_next) {
		if (!next || i == MAX_LOADED_MODULES ||
		    !target->read(target, next, &link, sizeof(link)))
			return false;
		number += has_tls_at(image, link.l_addr);
	}
	if (!read_word(target, target->thread_pointer + TLS_TABLE_OFFSET, &table) ||
	    !read_word(target, table + number * TLS_TABLE_ENTRY_SIZE, &block))
		return false;
	*offset = (int64_t)(block - target->thread_pointer);
	return (*offset > 0) == THREAD_ENDS_AT_POINTER && *offset == (int32_t)*offset;
}

static struct agent_go_layout agent_layout(const struct go_layout *layout)
{
	return (struct agent_go_layout){ .g_goid = layout->g_goid,
					 .g_m = layout->g_m,
					 .g_wait_reason = layout->g_wait_reason,
					 .g_go_pc = layout->g_go_pc,
					 .g_start_pc = layout->g_start_pc,
					 .g_waiting = layout->g_waiting,
					 .g_stack_low = layout->g_stack_low,
					 .g_stack_high = layout->g_stack_high,
					 .g_gate = layout->g_system_guard,
					 .g_sched_sp = layout->g_sched_sp,
					 .g_sched_frame = layout->g_sched_bp,
					 .m_g0 = layout->m_g0,
					 .m_current_g = layout->m_current_g,
					 .m_thread_id = layout->m_thread_id,
					 .sudog_channel = layout->sudog_channel };
}

static bool describe_go(struct target *target, struct image *image,
			const struct loaded_module *module, struct agent_settings *settings,
			struct error *error)
{
	struct binary *binary = module->file->binary;
	struct binary_symbol g;
	int64_t block = 0;

	image->go = go_runtime_read(binary, error);
	if (!image->go)
		return false;
	image->scheduler = binary_info(binary)->runtime;
	image->runtime_bias = settings->runtime_bias = module->bias;
	settings->go = agent_layout(&image->go->layout);
	if (image->scheduler == RUNTIME_GC) {
		settings->go.g_place = image->go->g_place;
		settings->stack_arguments = !image->go->register_abi;
		return true;
	}
	if (!binary_find_symbol(binary, GO_CURRENT_G, &g) ||
	    !find_tls_block(target, image, module, &block))
		return fail(error,
			    "cannot find the current goroutine of %s; build it with its symbols",
			    module->file->path);
	settings->go.g_place = (int32_t)(block + (int64_t)g.address);
	return true;
}

/* Every process has the same vDSO. */
static uint64_t find_vdso_clock(const struct maps *maps)
{
	const struct mapping *vdso = maps_find(maps, "[vdso]");
	void *own = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *function = own ? dlsym(own, VDSO_CLOCK_SYMBOL) : NULL;

	return vdso && function ? vdso->start + ((uintptr_t)function - getauxval(AT_SYSINFO_EHDR))
				: 0;
}

bool describe_runtime(const struct installer *installer, struct target *target,
		      const struct maps *maps, struct image *image, struct agent_settings *settings,
		      struct error *error)
{
	vector_for_each(module, &image->modules)
		if (!image->go && file_holds_go_runtime(module->file) &&
		    !describe_go(target, image, module, settings, error))
			return false;
	if (image->scheduler != RUNTIME_GC &&
	    !find_thread_id(target, image, &settings->thread_id_offset))
		return fail(error,
			    "cannot tell the threads of %s apart; tracer needs glibc or musl",
			    image->modules.items[0].file->path);
	settings->scheduler = (uint8_t)image->scheduler;
	settings->clock = (uint8_t)installer->clock;
	settings->dropped_clock_bits = (uint8_t)installer->dropped_clock_bits;
	settings->takes_turns = installer->clock_step;
	/* The vDSO would overwrite the only copy of g. */
	if (installer->clock == CLOCK_KIND_MONOTONIC &&
	    !(GC_ALWAYS_KEEPS_G && image->scheduler == RUNTIME_GC))
		settings->clock_gettime = find_vdso_clock(maps);
	/* Go reads the same clock all the time, so no sandbox of a Go program forbids it. */
	settings->clock_needs_call = installer->clock_needs_call && !image->go;
	if (settings->clock_needs_call && !target_allows(target, CALL_BIT(CALL_READ_CLOCK), error))
		return false;
	describe_readable_memory(installer, maps, image, settings);
	settings->untimed = installer->untimed;
	settings->is_attached = installer->is_attached;
	settings->records_events = installer->planner->options.events;
	settings->trigger_signals = installer->planner->options.trigger_signals;
	settings->chunk_count = installer->channel->chunk_count;
	settings->backlog_limit = installer->channel->backlog_limit;
	/* A budget may have lowered it since. */
	if (!installer->channel->session->sample_share)
		installer->channel->session->sample_share =
			installer->planner->options.choice.share;
	return true;
}
