/* Finds the text of a source line. The path comes from a trace, so it may name anything. */
#include "utils/tui/source.h"

#include <unistd.h>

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
