/*
 * The folder of --with-syms, which names the functions of stripped files. For a file NAME it may
 * hold an unstripped NAME or NAME.debug, or uftrace's NAME.sym. Like the system's folder of debug
 * files, there is one for the whole process. One thread at a time uses it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/base/vector.h"

struct given_symbol {
	uint64_t address;
	const char *symbol;
};

struct given_module {
	const char *name, *build_id;
	bool is_relative;		     /* addresses count from the file's first loaded page */
	VECTOR(struct given_symbol) symbols; /* by address */
};

void symbol_folder_set(const char *path);

/* NULL unless one was set. */
const char *symbol_folder_path(void);

/* Adds a name that came from elsewhere. The texts are copied. */
void symbol_folder_add(const char *module, const char *build_id, uint64_t address,
		       const char *symbol);

/* The names for this build of the module, or NULL. A build id of "" is taken to fit any. */
const struct given_module *symbol_folder_module(const char *name, const char *build_id);

/* The function that starts at `address` in a file whose first loaded page is `base`; or NULL. */
const char *given_symbol_at(const struct given_module *module, uint64_t base, uint64_t address);

/* Tells that names, or an unstripped file, were taken from the folder. */
void symbol_folder_note_use(void);

/* Why nothing was taken from it, as a sentence to free; NULL if something was, or none was set. */
char *symbol_folder_complaint(void);
