/* The text files of a uftrace.data directory, line by line. */
#include "utils/trace/uftrace/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "utils/base/alloc.h"
#include "utils/base/file.h"
#include "utils/base/units.h"

#define MAX_TEXT_FILE_SIZE (UINT64_C(1) << 29)

struct bytes text_load(const char *directory, const char *name)
{
	uint64_t size = 0;
	int file = file_open_in(directory, name, &size);

	size = MIN(size, MAX_TEXT_FILE_SIZE);

	uint8_t *text = xmalloc(size + 1);

	if (file >= 0) {
		size = file_read_at(file, text, size, 0);
		close(file);
	}
	text[size] = '\0';
	return (struct bytes){ text, size };
}

char *text_next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

const char *text_after(const char *line, const char *start)
{
	return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

uint64_t text_time(const char *text)
{
	char *end;
	uint64_t time = strtoull(text, &end, 10) * NS_PER_SECOND;

	return *end == '.' ? time + strtoull(end + 1, NULL, 10) : time;
}
