/* Reads files that may be anything: missing, a pipe, or shrinking meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool file_exists_in(const char *directory, const char *name);

/* -1, with errno set, unless it is a regular file. */
int file_open_in(const char *directory, const char *name, uint64_t *size);

/* Returns how much could be read. */
size_t file_read_at(int file, void *into, size_t size, uint64_t offset);

/* Puts /dev/null in place of a standard stream, so that a pipe ends when the program closes it. */
void leave_stream(int stream);
