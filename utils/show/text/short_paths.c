/* Leaves out as much of each import path in a Go name as tells it from no other. */
#include "utils/show/text/short_paths.h"

#include <ctype.h>
#include <xxhash.h>

#include "utils/program/names/go_spelling.h"

#define SEVERAL_OWNERS UINT64_MAX

/* The next package that qualifies a name. A struct's tags may hold anything, so they end it. */
static bool next_path(const char *text, struct name_part *path)
{
	for (; *text && *text != '"'; text += *text && *text != '"') {
		const char *last = text;

		if (!is_identifier_byte(*text))
			continue;
		for (path->start = text;
		     is_identifier_byte(*text) || (*text && strchr("./-~%", *text)); text++)
			last = *text == '/' ? text + 1 : last;
		path->end = memchr(last, '.', (size_t)(text - last));
		if (path->end)
			return true;
	}
	return false;
}

static const char *after_name(struct name_part path)
{
	while (is_identifier_byte(*path.end) || *path.end == '.')
		path.end++;
	return path.end;
}

static uint64_t hash_of(const char *start, const char *end)
{
	return XXH3_64bits(start, (size_t)(end - start)) | 1;
}

void short_paths_add(struct short_paths *paths, const char *name)
{
	for (struct name_part path; next_path(name, &path); name = after_name(path)) {
		uint64_t whole = hash_of(path.start, path.end);

		for (const char *start = path.start; start < path.end; start++) {
			if (start > path.start && start[-1] != '/')
				continue;

			uint64_t key = hash_of(start, path.end),
				 owner = map_get(&paths->owners, key);

			map_put(&paths->owners, key,
				!owner || owner == whole ? whole : SEVERAL_OWNERS);
		}
	}
}

/* A module's major version says nothing by itself. */
static const char *shortest_end(const struct short_paths *paths, struct name_part path)
{
	uint64_t whole = hash_of(path.start, path.end);

	for (const char *start = path.end - 1; start > path.start; start--)
		if (start[-1] == '/' && !(*start == 'v' && isdigit((uint8_t)start[1])) &&
		    map_get(&paths->owners, hash_of(start, path.end)) == whole)
			return start;
	return path.start;
}

void short_paths_spell(struct short_paths *paths, const char *name, struct buffer *text)
{
	short_paths_add(paths, name);
	for (struct name_part path; next_path(name, &path); name = after_name(path)) {
		const char *kept = shortest_end(paths, path);

		buffer_add(text, name, (size_t)(path.start - name));
		buffer_add(text, kept, (size_t)(after_name(path) - kept));
	}
	buffer_add_text(text, name);
}

void short_paths_free(struct short_paths *paths)
{
	map_free(&paths->owners);
}
