/* gc's table of functions, which its runtime needs and so even a stripped binary has. */
#pragma once

#include "utils/program/internal.h"

struct pclntab {
	struct binary *binary;
	const struct pclntab_format *format;
	size_t function_count;
	struct cursor names, units, file_names, values, index, records;
	uint64_t module;	      /* the address of the runtime's moduledata */
	uint64_t types, types_end;    /* the offsets in type descriptors count from the first */
	uint64_t code;		      /* but those of methods from here */
	uint64_t text, function_data; /* what offsets count from; 0 where they are addresses */
	uint32_t runtime_unit;	      /* the compilation unit of package runtime */
	uint8_t wrapper_id;
	bool has_test_files;			    /* known once the functions are listed */
	const struct named_type_index *named_types; /* made when first needed */
};

struct gc_function {
	uint64_t entry, end;
	const char *name;
	uint32_t argument_area; /* bytes that its caller sets aside on the stack */
	uint32_t defer_return;	/* from the entry; 0 if there is none */
	uint32_t frame_sizes, files, lines, unit; /* the first three are tables of values by pc */
	uint32_t start_line;			  /* 0 where it is not stated */
	uint8_t id, flags;			  /* the runtime's funcID and funcFlag */
	uint32_t pc_data_count, function_data_count;
	struct cursor data;
};

/* A call that the compiler inlined. */
struct gc_inlined_call {
	const char *name;
	uint64_t call_address; /* has the source line, and the caller, of the call */
	uint8_t id;	       /* as in struct gc_function */
};

/* The runtime's numbers for a function's funcdata. */
enum gc_function_data {
	GC_INLINED_CALLS = 3,
	GC_ARGUMENT_SHAPES = 5,
};

/* Freed with the binary. NULL if there is no table of a known format. */
struct pclntab *pclntab_find(struct binary *binary);

/*
 * In pclntab_verify.c. Finds what the table leaves to the rest of the binary, and tries each kind
 * of record on the runtime's own functions. Returns what is not as expected, or NULL.
 */
const char *pclntab_verify(struct pclntab *table);

/* Of the first function with this name, or else the number of functions. */
size_t pclntab_index_of(const struct pclntab *table, const char *name);

/* Whether the record starts with its function's entry, and ends where the next one starts. */
bool pclntab_record_is_whole(const struct pclntab *table, size_t index);

/* False for a damaged record. */
bool pclntab_function(const struct pclntab *table, size_t index, struct gc_function *function);
bool pclntab_function_at(const struct pclntab *table, uint64_t address,
			 struct gc_function *function);

/* Its address, or 0 if the function has none. */
uint64_t pclntab_function_data(const struct pclntab *table, const struct gc_function *function,
			       enum gc_function_data number);

/* These give -1, or no file, where the tables end, as they do in padding. */
int32_t pclntab_frame_size(const struct pclntab *table, const struct gc_function *function,
			   uint64_t address);
const char *pclntab_file(const struct pclntab *table, const struct gc_function *function,
			 uint64_t address);
struct source_line pclntab_source(const struct pclntab *table, const struct gc_function *function,
				  uint64_t address);

/* See go_restartable_runs(). */
void pclntab_restartable_runs(const struct pclntab *table, const struct gc_function *function,
			      address_ranges *runs);

/* The number of the innermost inlined call at `address`, or -1. */
int32_t pclntab_inlined_at(const struct pclntab *table, const struct gc_function *function,
			   uint64_t address);
int64_t pclntab_inlined_count(const struct pclntab *table, const struct gc_function *function);
bool pclntab_inlined_call(const struct pclntab *table, const struct gc_function *function,
			  int64_t number, struct gc_inlined_call *call);
