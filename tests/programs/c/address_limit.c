// address_limit [again]: allows itself 100 MiB of address space, sees how much of it can be had,
// and does so again in a new program.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB (1L << 20)

int can_map(long size)
{
	void *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory != MAP_FAILED && munmap(memory, size) == 0;
}

int main(int argc, char **argv)
{
	struct rlimit limit = { 100 * MIB, 200 * MIB };
	struct rlimit lower = { 90 * MIB, 150 * MIB };

	if (argc == 1)
		printf("%d ", setrlimit(RLIMIT_AS, &limit));
	getrlimit(RLIMIT_AS, &limit);
	printf("%lu %lu %d %d ", limit.rlim_cur, limit.rlim_max, can_map(80 * MIB),
	       can_map(101 * MIB));
	printf("%d ", prlimit(0, RLIMIT_AS, &lower, &limit));
	printf("%lu %d ", limit.rlim_cur, can_map(91 * MIB));
	printf("%d ", setrlimit(RLIMIT_AS, &(struct rlimit){ 90 * MIB, 160 * MIB }));
	printf("%d ", can_map(80 * MIB));
	printf("%d\n", setrlimit(RLIMIT_AS, &(struct rlimit){ 2 * MIB, MIB }));
	fflush(stdout);
	return argc == 1 ? execl(argv[0], argv[0], "again", NULL) : 0;
}
