/* Writes a file that only its owner can read, and that takes an old one's place only when whole. */
#pragma once

#include "utils/base/error.h"

struct private_file {
	int descriptor; /* to write to */
	/* The rest is for private_file.c. */
	const char *path;
	char *target;	 /* `path` with its links followed; NULL for a stream */
	char *temporary; /* a name beside the target */
	bool has_name;	 /* whether the file is under that name yet */
};

/* A pipe, a device or an open descriptor such as /dev/stdout is written to as it is. */
bool private_file_open(struct private_file *file, const char *path, struct error *error);

/* One of these two ends an open file. */
bool private_file_keep(struct private_file *file, struct error *error);
void private_file_discard(struct private_file *file);
