/* What a tracer that was given CAP_SYS_PTRACE by setcap does before it starts a program. */
#include "utils/recording/process/capabilities.h"

#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"

/* The loader has taken TMPDIR, LD_LIBRARY_PATH and others out of a privileged environment. */
static void restore_environment(void)
{
	static struct buffer text;
	static VECTOR(char *) variables;

	if (!read_proc_file(getpid(), "environ", &text))
		return;

	char *start = buffer_text(&text);

	for (char *variable = start; variable < start + text.size; variable += strlen(variable) + 1)
		vector_push(&variables, variable);
	vector_push(&variables, NULL);
	environ = variables.items;
}

void give_up_file_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (getauxval(AT_SECURE) && getuid() == geteuid() && getgid() == getegid() &&
	    syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0)
		restore_environment();
}
