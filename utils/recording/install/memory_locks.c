/* Keeps tracer's own memory out of what a program locks with mlockall. */
#include "utils/recording/install/memory_locks.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>

/* The kernel heeds CAP_IPC_LOCK only in the first user namespace, whose inode is fixed. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

static bool may_lock(pid_t pid, uint64_t size)
{
	struct rlimit limit = { 0 };
	struct stat namespace = { .st_ino = FIRST_USER_NAMESPACE };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/user", pid);
	stat(path, &namespace);
	prlimit(pid, RLIMIT_MEMLOCK, NULL, &limit);
	return size <= limit.rlim_cur || (namespace.st_ino == FIRST_USER_NAMESPACE &&
					  (status_number(pid, "CapEff", 16) >> CAP_IPC_LOCK & 1));
}

static bool is_tracers(const struct mapping *mapping, const struct agent_settings *settings,
		       const struct image *image)
{
	vector_for_each(module, &image->modules)
		if (mapping->start - module->region.address < module->region.size)
			return true;
	return mapping->start == settings->session || mapping->start == settings->threads;
}

/* Leaves the mappings that the program would have untraced, and returns their size. */
static uint64_t keep_own_mappings(struct maps *maps, const struct agent_settings *settings,
				  const struct image *image)
{
	size_t kept = 0;
	uint64_t size = 0;

	vector_for_each(mapping, &maps->mappings) {
		if (is_tracers(mapping, settings, image) ||
		    strcmp(mapping->path, "[vsyscall]") == 0)
			continue;
		size += mapping->end - mapping->start;
		maps->mappings.items[kept++] = *mapping;
	}
	maps->mappings.count = kept;
	return size;
}

static bool read_own_mappings(const struct installer *installer, struct target *target,
			      uint64_t agent, struct maps *maps)
{
	struct agent_settings settings;
	struct error ignored;

	if (!target->read(target, agent + offsetof(struct agent, settings), &settings,
			  sizeof(settings)))
		return false;

	const struct image *image = installer_image(installer, settings.image);

	return image && maps_read(maps, target->pid, &ignored) &&
	       may_lock(target->pid, keep_own_mappings(maps, &settings, image));
}

bool lock_own_memory(const struct installer *installer, struct target *target, uint64_t agent,
		     uint32_t flags)
{
	enum own_call lock = flags & MCL_ONFAULT ? CALL_LOCK_ON_FAULT : CALL_LOCK;
	struct maps maps = { 0 };
	/* The rule for new memory comes first, or another thread's next mapping could be missed. */
	bool is_locking = !(target->forbidden_calls & (CALL_BIT(lock) | CALL_BIT(CALL_UNLOCK))) &&
			  read_own_mappings(installer, target, agent, &maps) &&
			  (flags & MCL_FUTURE ? TARGET_CALL(target, CALL_LOCK_ALL,
							    flags & ~(uint32_t)MCL_CURRENT)
					      : TARGET_CALL(target, CALL_UNLOCK_ALL, 0)) == 0;

	if (is_locking)
		read_own_mappings(installer, target, agent, &maps);
	/* As in mlockall, pages that cannot be filled are no failure. */
	for (size_t i = 0; is_locking && i < maps.mappings.count; i++)
		TARGET_CALL(target, lock, maps.mappings.items[i].start,
			    maps.mappings.items[i].end - maps.mappings.items[i].start);
	maps_free(&maps);
	return is_locking;
}
