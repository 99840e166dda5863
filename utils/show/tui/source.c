/* Shows a source line. The path comes from a trace, so it may name anything. */
#include "utils/show/tui/source.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/base/alloc.h"
#include "utils/base/file.h"

#define MAX_SOURCE_SIZE (4 << 20)
#define MAX_LINE_SIZE 500

static void read_source(struct source_cache *cache, const char *path)
{
	uint64_t size = 0;
	int file = file_open_in(*path == '/' ? "" : ".", path, &size);

	cache->path = path;
	cache->contents.size = 0;
	if (file < 0)
		return;
	size = MIN(size, MAX_SOURCE_SIZE);
	cache->contents.size = file_read_at(file, buffer_room(&cache->contents, size), size, 0);
	close(file);
}

void source_add_line(struct source_cache *cache, const char *path, uint32_t line,
		     struct buffer *text)
{
	if (!cache->path || strcmp(cache->path, path) != 0)
		read_source(cache, path);

	const char *next = buffer_text(&cache->contents);

	for (; line > 1 && *next; line--) {
		next = strchrnul(next, '\n');
		next += *next == '\n';
	}
	next += strspn(next, " \t");
	buffer_add(text, next, MIN(strcspn(next, "\r\n"), MAX_LINE_SIZE));
}

bool source_is_here(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool source_edit(const char *path, uint32_t line)
{
	/* The path must be taken neither for an option nor for the shell's own words. */
	char *file = xasprintf("%s%s", *path == '/' ? "" : "./", path);
	char *place = xasprintf("+%u", line);
	const char *const argv[] = { "/bin/sh", "-c", "exec ${EDITOR:-vi} \"$@\"", "sh", place,
				     file,	NULL };
	struct sigaction interrupt, suspend;
	pid_t editor;
	int status = EXIT_FAILURE;

	if (!posix_spawn(&editor, argv[0], NULL, NULL, (char *const *)argv, environ)) {
		/* Ctrl-C is the editor's meanwhile, and after Ctrl-Z curses must not repaint. */
		sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &suspend);
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = SIG_IGN }, &interrupt);
		TEMP_FAILURE_RETRY(waitpid(editor, &status, 0));
		sigaction(SIGINT, &interrupt, NULL);
		sigaction(SIGTSTP, &suspend, NULL);
	}
	free(file);
	free(place);
	return !status;
}
