/* Starts the program to be traced: with libmcount preloaded where it can be, else under ptrace. */
#include "utils/recording/install/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/recording/install/follow.h"
#include "utils/recording/process/capabilities.h"
#include "utils/recording/process/kept_pid.h"
#include "utils/recording/process/sandbox.h"

static bool is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *find_program(const char *name, struct error *error)
{
	const char *search = getenv("PATH");
	struct stat status;

	while (search && !strchr(name, '/')) {
		size_t length = strcspn(search, ":");
		char *path = xasprintf("%.*s/%s", (int)MAX(length, 1), length ? search : ".", name);

		if (is_program(path))
			return path;
		free(path);
		search = search[length] ? search + length + 1 : NULL;
	}
	if (stat(name, &status) != 0)
		error_set(error, "cannot find the program %s: %s; give its path", name,
			  strerror(errno));
	else if (!S_ISREG(status.st_mode))
		error_set(error, "%s is not a file; name a program", name);
	else
		return xasprintf("%s%s", strchr(name, '/') ? "" : "./", name);
	return NULL;
}

static bool is_script(const char *path)
{
	char start[2] = "";
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	bool has_interpreter =
		descriptor >= 0 && read(descriptor, start, 2) == 2 && memcmp(start, "#!", 2) == 0;

	if (descriptor >= 0)
		close(descriptor);
	return has_interpreter;
}

bool launch_check(struct launch *launch, struct planner *planner, struct error *error)
{
	give_up_file_capabilities();
	if (launch->keeps_pid && (launch->end_descriptor = kept_pid_open(error)) < 0)
		return false;
	launch->path = find_program(launch->argv[0], error);
	if (!launch->path)
		return false;
	if (!is_script(launch->path)) {
		char *real = realpath(launch->path, NULL);

		launch->file = planner_open(planner, launch->path, real ? real : launch->path, true,
					    error);
		free(real);
		if (!launch->file)
			return false;
	} else if (!planner->options.force) {
		return fail(error,
			    "%s is a script, not an ELF program; name the program itself, or add "
			    "--force to trace the programs that it starts",
			    launch->path);
	}
	if (access(launch->path, X_OK) != 0)
		return fail(error, "%s is not executable; chmod +x it", launch->path);
	if (gains_privileges(launch->path))
		return fail(error,
			    "%s would lose its set-user-ID or capabilities when traced; trace a "
			    "plain copy of it",
			    launch->path);
	return !launch->file || planner_check_program(planner, launch->file, error);
}

void launch_save_signals(struct launch *launch)
{
	struct sigaction action;

	sigprocmask(SIG_SETMASK, NULL, &launch->signal_mask);
	sigemptyset(&launch->ignored_signals);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&launch->ignored_signals, number);
}

/* Only glibc's loader gives an initialiser the environment. */
static bool is_loaded_by_glibc(struct binary *binary)
{
	const char *interpreter = binary_info(binary)->interpreter;

	return interpreter &&
	       (strstr(interpreter, "ld-linux") || binary_needs_library(binary, "libc.so.6"));
}

/* The loader splits LD_PRELOAD at spaces and colons, and a sanitizer must be first in it. */
static bool can_preload(const struct launch *launch, const struct agent_file *agent)
{
	const struct binary_info *info = launch->file ? binary_info(launch->file->binary) : NULL;

	return info && is_loaded_by_glibc(launch->file->binary) && info->runtime != RUNTIME_GC &&
	       !strpbrk(agent->path, " :$") &&
	       !binary_needs_library(launch->file->binary, "libasan.");
}

/* The loader heeds the last LD_PRELOAD, and libmcount removes the last two variables again. */
static char **preloading_environment(const char *agent_path, int session)
{
	const char *earlier = getenv("LD_PRELOAD");
	size_t count = 0;

	while (environ[count])
		count++;

	char **variables = xcalloc(count + 3, sizeof(*variables));

	memcpy(variables, environ, count * sizeof(*variables));
	variables[count] = xasprintf("LD_PRELOAD=%s %s", earlier ? earlier : "", agent_path);
	variables[count + 1] = xasprintf(SESSION_VARIABLE "=%d", session);
	return variables;
}

static void free_environment(char **variables)
{
	size_t count = 0;

	while (variables[count])
		count++;
	free(variables[count - 1]);
	free(variables[count - 2]);
	free(variables);
}

/* Says that it is ready, waits for a byte on `link`, and sends errno back over it if the exec
 * fails. */
static _Noreturn void become_program(const struct launch *launch, char **environment, int link)
{
	char go = 0;

	for (int number = 1; number < NSIG; number++)
		signal(number,
		       sigismember(&launch->ignored_signals, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
	if (send(link, &go, 1, MSG_NOSIGNAL) == 1 && read(link, &go, 1) == 1) {
		execve(launch->path, launch->argv, environment);

		int failure = errno;

		send(link, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	/* Whoever started tracer waits for this process, and must first hear what went wrong. */
	while (launch->keeps_pid && read(link, &go, 1) > 0)
		continue;
	_exit(EXIT_FAILURE);
}

static bool start_child(struct launch *launch, struct installer *installer, bool preloads, int link,
			struct error *error)
{
	struct held_thread thread = { .pid = launch->pid, .tid = launch->pid };
	char is_ready = 0;
	int failure = 0;

	installer->program = launch->pid;
	/* Each system call under ptrace costs two stops, so the child makes its own first. */
	if (TEMP_FAILURE_RETRY(read(link, &is_ready, 1)) != 1)
		return fail(error, "%s was killed before it started; try again", launch->path);
	if (launch->before_exec)
		launch->before_exec(launch->context, launch->pid);
	if (!preloads && !thread_seize(&thread)) {
		explain_refused_ptrace(launch->pid, error);
		return false;
	}
	if (!preloads)
		thread_wait(&thread);
	send(link, "", 1, MSG_NOSIGNAL);
	if (!preloads && !follow_exec(installer, &thread, NULL, error))
		return false;
	if (TEMP_FAILURE_RETRY(read(link, &failure, sizeof(failure))) == sizeof(failure))
		return fail(error, "cannot run %s: %s; check that it runs without tracer",
			    launch->path, strerror(failure));
	installer->is_starting = !installer->images.count;
	return true;
}

/* Returns 0 in the process that is to become the program, and its id in the recorder. */
static pid_t split(const struct launch *launch, struct channel *channel)
{
	if (!launch->keeps_pid)
		return fork();

	pid_t program = getpid();
	pid_t recorder = fork_stranger();

	if (recorder)
		return MIN(recorder, 0);
	channel_announce_recorder(channel);
	return program;
}

bool launch_start(struct launch *launch, struct installer *installer, struct error *error)
{
	bool preloads = can_preload(launch, &installer->agent_file);
	int session = preloads ? channel_share(installer->channel, error) : -1;
	int link[2];

	if (preloads && session < 0)
		return false;
	installer->inherited_forbidden_calls = calls_forbidden_to_children();
	installer->channel->session->inherited_forbidden_calls =
		installer->inherited_forbidden_calls;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
		return fail(error, "cannot start %s: %s; raise ulimit -n", launch->path,
			    strerror(errno));

	char **environment =
		preloads ? preloading_environment(installer->agent_file.path, session) : environ;

	launch->pid = split(launch, installer->channel);
	if (launch->pid == 0) {
		close(link[0]);
		become_program(launch, environment, link[1]);
	}
	if (launch->pid < 0)
		error_set(error, "cannot start %s: %s; raise ulimit -u", launch->path,
			  strerror(errno));
	close(link[1]);
	if (preloads) {
		close(session);
		free_environment(environment);
	}
	if (launch->keeps_pid && launch->pid > 0)
		close_inherited_files();

	bool is_started =
		launch->pid > 0 && start_child(launch, installer, preloads, link[0], error);

	/* The other end then waits until the recorder has said why, and ended. */
	if (!is_started && launch->keeps_pid)
		return false;
	close(link[0]);
	if (!is_started && launch->pid > 0) {
		kill(launch->pid, SIGKILL);
		waitpid(launch->pid, NULL, 0);
		launch->pid = 0;
	}
	return is_started;
}
