/* Watches cpu.stat of each cgroup that limits a process, in either version of cgroups. */
#include "utils/recording/process/cpu_quota.h"

#include <ctype.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/base/units.h"
#include "utils/recording/process/proc.h"

/* A process may be moved, and a quota set, at any time. */
#define SEARCH_INTERVAL NS_PER_SECOND
#define READING_INTERVAL (5 * NS_PER_MS)

/* A quota stops a group for the rest of a period, which is a millisecond or more. */
#define SHORTEST_THROTTLING (500 * NS_PER_US)

static uint64_t figure_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void read_group(struct limited_group *group)
{
	char text[1024] = "";

	if (pread(group->statistics, text, sizeof(text) - 1, 0) <= 0)
		return;
	group->count = figure_after(text, "nr_throttled ");
	group->time = figure_after(text, "throttled_time ") +
		      figure_after(text, "throttled_usec ") * NS_PER_US;
}

static int open_in(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	return descriptor;
}

/* Without a quota the file says "max", or -1. */
static bool has_quota(const char *folder, const char *name)
{
	int descriptor = open_in(folder, name);
	unsigned char first = 0;
	bool is_set = descriptor >= 0 && read(descriptor, &first, 1) == 1 && isdigit(first);

	if (descriptor >= 0)
		close(descriptor);
	return is_set;
}

/* A container may have its own group mounted as the top, where the path leads nowhere. */
static void add_groups(struct cpu_quota *quota, const char *mount, const char *path,
		       const char *limit_file)
{
	char *folder = xasprintf("%s%s/", mount, strcmp(path, "/") ? path : "");

	for (char *end; (end = strrchr(folder + strlen(mount), '/'));) {
		*end = 0;

		struct limited_group group = { .statistics = has_quota(folder, limit_file)
								     ? open_in(folder, "cpu.stat")
								     : -1 };

		if (group.statistics < 0)
			continue;
		read_group(&group);
		vector_push(&quota->groups, group);
	}
	free(folder);
}

/* Lines are "NUMBER:CONTROLLERS:PATH". Version 2 lists no controllers. The caller frees it. */
static char *group_of(const char *lines, bool is_unified)
{
	for (const char *line = lines; *line; line += strcspn(line, "\n"), line += *line != 0) {
		const char *names = line + strcspn(line, ":\n");
		const char *path = *names == ':' ? names + 1 + strcspn(names + 1, ":\n") : names;

		if (*path != ':')
			continue;

		char *list = xasprintf(",%.*s,", (int)(path - names - 1), names + 1);
		bool is_wanted = strstr(list, is_unified ? ",," : ",cpu,");

		free(list);
		if (is_wanted)
			return xstrndup(path + 1, strcspn(path + 1, "\n"));
	}
	return NULL;
}

static void search(struct cpu_quota *quota, pid_t pid)
{
	struct buffer lines = { 0 };
	FILE *mounts =
		read_proc_file(pid, "cgroup", &lines) ? setmntent("/proc/self/mounts", "re") : NULL;

	cpu_quota_close(quota);
	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		bool is_unified = !strcmp(mount->mnt_type, "cgroup2");
		char *path = is_unified || (!strcmp(mount->mnt_type, "cgroup") &&
					    hasmntopt(mount, "cpu"))
				     ? group_of(buffer_text(&lines), is_unified)
				     : NULL;

		if (path)
			add_groups(quota, mount->mnt_dir, path,
				   is_unified ? "cpu.max" : "cpu.cfs_quota_us");
		free(path);
	}
	if (mounts)
		endmntent(mounts);
	buffer_free(&lines);
}

void cpu_quota_read(struct cpu_quota *quota, pid_t pid, uint64_t now, bool is_urgent)
{
	if (now < quota->next_reading && !is_urgent)
		return;
	quota->next_reading = now + READING_INTERVAL;
	vector_for_each(group, &quota->groups) {
		struct limited_group before = *group;

		read_group(group);
		quota->count += group->count - MIN(before.count, group->count);
		if (group->time <= before.time)
			continue;
		quota->time += group->time - before.time;
		quota->latest[quota->throttlings++ % REMEMBERED_THROTTLINGS] =
			(struct throttling){ now, group->time - before.time };
	}
	if (now >= quota->next_search) {
		quota->next_search = now + SEARCH_INTERVAL;
		search(quota, pid);
	}
}

/* The kernel adds a throttling to its figures as that ends, and so before the thread runs again. */
bool cpu_quota_explains(const struct cpu_quota *quota, uint64_t start, uint64_t end)
{
	uint64_t throttled = 0;

	if (end - start < SHORTEST_THROTTLING)
		return false;
	for (size_t i = 0; i < MIN(quota->throttlings, REMEMBERED_THROTTLINGS); i++)
		if (quota->latest[i].seen_at > start + (end - start) / 2)
			throttled += quota->latest[i].time;
	return throttled >= (end - start) / 2;
}

void cpu_quota_close(struct cpu_quota *quota)
{
	vector_for_each(group, &quota->groups)
		close(group->statistics);
	vector_free(&quota->groups);
}
