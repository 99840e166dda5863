// Says whether the kernel lets a parent that is not its ptracer write a child's code.
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	char path[64], byte;
	pid_t child = fork();

	if (child < 0)
		return 1;
	if (child == 0)
		return pause();
	snprintf(path, sizeof(path), "/proc/%d/mem", child);

	int memory = open(path, O_RDWR);

	if (pread(memory, &byte, 1, (uintptr_t)main) != 1)
		puts("unreadable");
	else
		puts(pwrite(memory, &byte, 1, (uintptr_t)main) == 1 ? "written" : "refused");
	return kill(child, SIGKILL);
}
