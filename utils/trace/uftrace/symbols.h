/* Turns the addresses in a uftrace.data directory into functions of a trace. */
#pragma once

#include "utils/base/map.h"
#include "utils/base/vector.h"
#include "utils/trace/write/writer.h"

struct symbol_files {
	const char *directory;
	struct trace_writer *writer;
	bool is_relative, has_sizes; /* how the .sym files are written */
	struct map modules;	     /* by the hash of the path */
	struct map unnamed;	     /* address -> function */
};

struct imported_mapping {
	uint64_t start, end;
	struct module *module;
};

/* The address space of one program image. */
struct imported_session {
	VECTOR(struct imported_mapping) mappings;
	bool is_sorted;
	struct map functions; /* by address */
};

void session_load_map(struct imported_session *session, struct symbol_files *files, const char *id);
void session_add_library(struct imported_session *session, struct symbol_files *files,
			 const char *path, uint64_t start);
bool session_has_symbol(struct imported_session *session, struct symbol_files *files,
			uint64_t address);

/* An address without a symbol is a function of its own. */
uint32_t session_function(struct imported_session *session, struct symbol_files *files,
			  uint64_t address);

void session_free(struct imported_session *session);
void symbol_files_free(struct symbol_files *files);
