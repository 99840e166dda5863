/* The tracer executable: parses the command line and runs the command. */
#include "cmds/common_options.h"
#include "cmds/filter_options.h"
#include "cmds/help.h"
#include "cmds/with_syms.h"

int main(int argc UNUSED, char **argv)
{
	/* Static, because what it points to lives as long as the process. */
	static struct invocation invocation;
	struct error error;

	if (!invocation_parse(&invocation, argv, &error))
		return command_fail(&error);
	if (common_options(&invocation)->version) {
		puts("tracer " TRACER_VERSION);
		return EXIT_SUCCESS;
	}
	if (common_options(&invocation)->list_event)
		return list_events();
	if (common_options(&invocation)->help) {
		help_print(invocation.command, stdout);
		return EXIT_SUCCESS;
	}
	if (!invocation.command) {
		help_print(NULL, stderr);
		return EXIT_FAILURE;
	}
	if (invocation.ignored.size)
		command_say("%s ignores %s, as uftrace does", invocation.command->name,
			    buffer_text(&invocation.ignored));
	if (!with_syms_begin(&invocation, &error))
		return command_fail(&error);

	int status = invocation.command->run(&invocation);

	/* The status of a command that runs a program is that program's. */
	if (status == EXIT_SUCCESS || invocation.command->runs_program)
		with_syms_end();
	return status;
}
