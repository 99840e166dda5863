/*
 * The way in through LD_PRELOAD. It runs before every other initialiser, libc's included, joins
 * the session and hides that it was asked to.
 */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libmcount/hooks.h"

/* The number that follows the prefix, or -1. */
static long number_after(const char *prefix, const char *text)
{
	long number = 0;

	while (*prefix)
		if (*prefix++ != *text++)
			return -1;
	for (; *text >= '0' && *text <= '9' && number < INT32_MAX; text++)
		number = number * 10 + (*text - '0');
	return *text ? -1 : number;
}

/*
 * The recorder appended two variables. Go finds the auxiliary vector by walking past the end of
 * the environment, so the two words set free become an entry of it that means nothing.
 */
static void hide_variables(char **added)
{
	for (size_t i = 0; i < 2; i++)
		for (char *letter = added[i]; *letter; letter++)
			*letter = '\0';
	added[0] = NULL;
	added[1] = pointer_to(AT_IGNORE);
}

void agent_preload(int argc, char **argv, char **environment)
{
	size_t count = 0;

	(void)argc, (void)argv;
	while (environment[count])
		count++;

	long descriptor =
		count < 2 ? -1 : number_after(SESSION_VARIABLE "=", environment[count - 1]);

	if (descriptor < 0)
		return;
	hide_variables(&environment[count - 2]);

	/* The process is in no sandbox yet but tracer's own, and tracer makes these calls too. */
	uint64_t file = (uint64_t)descriptor;
	long size = system_call(SYS_lseek, file, 0, SEEK_END, 0, 0, 0);
	long session = system_call(SYS_mmap, 0, (uint64_t)size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   file, 0);

	OWN_CALL(CALL_CLOSE, file);
	if (session < 0)
		return;
	agent.settings.session = (uint64_t)session;
	agent.settings.forbidden_calls = agent_session()->inherited_forbidden_calls;
	ask_recorder(REQUEST_MODULES, 0);
}
