/* An input takes the place of one file of the directory "subject", chosen by its first byte. */
#include <dirent.h>
#include <stdio.h>

#include "tests/fuzz/read_everything.h"
#include "utils/trace/uftrace/text.h"

static struct dirent **files;
static int file_count;

static int is_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void write_file(const char *name, struct bytes bytes)
{
	char *path = xasprintf("subject/%s", name);
	FILE *file = fopen(path, "w");

	require(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
	free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!files)
		file_count = scandir("subject", &files, is_file, alphasort);
	require(file_count > 0);
	if (!size)
		return 0;

	const char *name = files[data[0] % file_count]->d_name;
	struct bytes intact = text_load("subject", name);

	write_file(name, (struct bytes){ data + 1, size - 1 });
	read_everything("subject", NULL, size);
	write_file(name, intact);
	free((void *)intact.data);
	return 0;
}
