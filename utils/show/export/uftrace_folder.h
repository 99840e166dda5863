/* The files of a uftrace.data directory that is being written, and its symbol tables. */
#pragma once

#include <stdio.h>

#include "utils/show/text/view.h"

struct uftrace_folder {
	const char *path;
	int descriptor;
	int failure; /* the first errno */
};

/* Refuses a path that is neither new nor an empty directory. */
bool uftrace_folder_create(struct uftrace_folder *folder, const char *path, struct error *error);

/* False if anything failed since it was created. */
bool uftrace_folder_finish(struct uftrace_folder *folder, struct error *error);

/* NULL if this, or anything before it, failed. */
FILE *uftrace_file_open(struct uftrace_folder *folder, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes NULL too. */
void uftrace_file_close(struct uftrace_folder *folder, FILE *file);

/* The printable form, cut to `limit` bytes, with _ for each of `banned`. For the caller to free. */
char *uftrace_word(const char *text, const char *banned, size_t limit);

/*
 * Writes a symbol table for each module, and adds the lines of a memory map that holds them all
 * to `map`. Returns the made-up address of each function, by id, for the caller to free.
 */
uint64_t *uftrace_write_symbols(struct uftrace_folder *folder, const struct view *view,
				struct buffer *map);
