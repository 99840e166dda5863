/* --with-syms, which every command takes. */
#include "cmds/with_syms.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "cmds/common_options.h"
#include "utils/program/names/symbol_folder.h"
#include "utils/trace/open.h"
#include "utils/trace/uftrace/import.h"

/* Where uftrace's users name an earlier recording, ours name a trace. */
static void add_names_of_trace(const char *directory)
{
	struct error unused;
	struct trace *trace =
		uftrace_is_present(directory) ? NULL : trace_open(directory, NULL, &unused);

	if (!trace)
		return;
	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++) {
		const struct function_info *function = trace_function(trace, id);

		if (function->address && function->symbol[0] != '<')
			symbol_folder_add(function->module,
					  trace_module_build_id(trace, function->module),
					  function->address, function->symbol);
	}
	trace_close(trace);
}

bool with_syms_begin(const struct invocation *invocation, struct error *error)
{
	const char *path = common_options(invocation)->symbol_folder;
	DIR *folder = path ? opendir(path) : NULL;

	if (!folder)
		return !path ||
		       fail(error, "--with-syms: cannot read %s: %s; name a folder with symbols",
			    path, strerror(errno));
	closedir(folder);
	add_names_of_trace(path);
	symbol_folder_set(path);
	return true;
}

void with_syms_end(void)
{
	char *complaint = symbol_folder_complaint();

	if (complaint)
		command_say("%s", complaint);
	free(complaint);
}
