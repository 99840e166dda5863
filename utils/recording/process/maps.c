/* A process's memory map. */
#include "utils/recording/process/maps.h"

#include <errno.h>

#include "utils/recording/process/target.h"

/* Lower addresses stay unmapped, so that an index into a null array still faults. */
#define LOWEST_PLACE ((uint64_t)1 << 28)
#define LOWEST_PLACE_IN_NEED ((uint64_t)1 << 20)

/* The kernel leaves at least this much. */
#define STACK_ROOM ((uint64_t)128 << 20)

#define SHORT_REACH ((uint64_t)1 << 30)

static char *next_field(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* start-end permissions offset device inode path */
static struct mapping parse_mapping(char *line)
{
	static const char deleted[] = " (deleted)";
	struct mapping mapping = { .start = strtoull(line, &line, 16) };

	mapping.end = strtoull(line + (*line == '-'), &line, 16);
	line = next_field(line);
	mapping.is_readable = line[0] == 'r';
	mapping.is_writable = memchr(line, 'w', strcspn(line, " "));
	mapping.is_executable = memchr(line, 'x', strcspn(line, " "));
	line = next_field(line);
	mapping.offset = strtoull(line, NULL, 16);
	line = next_field(next_field(line));
	mapping.inode = strtoull(line, NULL, 10);
	line = next_field(line);

	size_t length = strlen(line);

	mapping.is_deleted = length >= sizeof(deleted) &&
			     strcmp(line + length - (sizeof(deleted) - 1), deleted) == 0;
	if (mapping.is_deleted)
		line[length - (sizeof(deleted) - 1)] = '\0';
	mapping.path = line;
	return mapping;
}

bool maps_read(struct maps *maps, pid_t pid, struct error *error)
{
	maps->mappings.count = maps->text.size = 0;
	if (!read_proc_file(pid, "maps", &maps->text))
		return fail(error,
			    "cannot read the memory map of process %d: %s; tracer needs /proc, "
			    "and must run as the process's user",
			    pid, strerror(errno));

	char *rest = buffer_text(&maps->text);

	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		vector_push(&maps->mappings, parse_mapping(line));
	return true;
}

void maps_free(struct maps *maps)
{
	vector_free(&maps->mappings);
	buffer_free(&maps->text);
}

const struct mapping *maps_find(const struct maps *maps, const char *path)
{
	vector_for_each(mapping, &maps->mappings)
		if (strcmp(mapping->path, path) == 0)
			return mapping;
	return NULL;
}

/*
 * Prefers the nearest place below the module. Above it, the farthest place is taken, since the
 * program's heap grows from its end. Of the room into which the stack grows, only the far end is
 * taken, and only in need. That which a sanitizer has yet to claim never is.
 */
static uint64_t find_place(const struct maps *maps, uint64_t start, uint64_t end, uint64_t size,
			   uint64_t reach, bool is_in_need)
{
	uint64_t lowest =
		ALIGN_UP(MAX(end > reach ? end - reach : 0,
			     is_in_need ? LOWEST_PLACE_IN_NEED : MIN(LOWEST_PLACE, reach / 2)),
			 PAGE_BYTES);
	uint64_t highest =
		ALIGN_DOWN(end < SANITIZER_SHADOW_START ? MIN(start + reach, SANITIZER_SHADOW_START)
							: start + reach,
			   PAGE_BYTES);
	uint64_t below = 0;
	uint64_t above = 0;
	uint64_t gap_start = 0;

	vector_for_each(mapping, &maps->mappings) {
		uint64_t low = MAX(gap_start, lowest);
		uint64_t high = MIN(mapping->start, highest);
		bool is_under_stack =
			strcmp(mapping->path, "[stack]") == 0 && mapping->start - high < STACK_ROOM;

		if (low < high && high - low >= size && (!is_under_stack || is_in_need))
			*(high <= start ? &below : &above) = is_under_stack ? low : high - size;
		gap_start = mapping->end;
	}
	return below ? below : above;
}

uint64_t maps_free_place(const struct maps *maps, uint64_t start, uint64_t end, uint64_t size,
			 uint64_t reach)
{
	/* With a short reach, even the farthest place above a low program is in its heap's way. */
	bool is_cramped = reach < SHORT_REACH && end < reach;
	uint64_t place = find_place(maps, start, end, size, reach, is_cramped);

	return place ? place : find_place(maps, start, end, size, reach, true);
}
