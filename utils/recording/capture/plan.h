/* Decides which values of a function are captured, and how. One thread drives a planner. */
#pragma once

#include <limits.h>

#include "utils/program/binary.h"
#include "utils/protocol/capture.h"
#include "utils/trace/model/model.h"

struct condition;
struct filter;

/* All zeros asks for no values. A limit of 0 stands for its default. */
struct value_options {
	bool automatic;		      /* -a */
	bool errors;		      /* --errors */
	text_list arguments, results; /* -A, -R */
	bool glob;		      /* their patterns are globs */
	char program[NAME_MAX + 1];   /* its file's base name, which they may give as a module */
	const struct filter
		*triggers; /* NULL unless its -T names values; it must outlive a planner */
	/* Of `record --where`, and the filter whose -F functions it is for; or NULL. Likewise. */
	const struct condition *condition;
	const struct filter *tested;
	uint64_t max_string, max_items, max_bytes;
};

static inline bool value_options_ask_for_values(const struct value_options *options)
{
	return options->automatic || options->errors || options->arguments.count ||
	       options->results.count || options->triggers || options->condition;
}

struct value_module {
	struct binary *binary;
	uint64_t bias;
};

/* What is loaded in one process, the program first. Binaries must outlive the planner. */
struct value_modules {
	const struct value_module *items;
	size_t count;
};

/* It holds no address, so it serves every process that loads the binary. */
struct value_plan {
	const struct capture_program *entry, *exit; /* either may be NULL */
	bool needs_annotation; /* its payloads must be shown to value_annotate() */
};

struct value_planner;

/* Refuses a malformed -A or -R, and a limit out of range. */
struct value_planner *value_planner_create(const struct value_options *options,
					   struct error *error);
void value_planner_free(struct value_planner *planner);

/* NULL where nothing is to be captured. A plan lives as long as the planner. */
const struct value_plan *value_plan_function(struct value_planner *planner, struct binary *binary,
					     const struct code_function *function,
					     bool is_library_call);

/* For a call from `caller` to a symbol that one of the modules may define. */
const struct value_plan *value_plan_import(struct value_planner *planner, struct binary *caller,
					   const char *symbol, struct value_modules modules);

/*
 * The next sentence for the user, or NULL; each is given once. They tell of a program without
 * DWARF and of values that -A or -R named in vain. Ask after planning a binary, and with
 * `finished` when the recording ends, to hear also of patterns that matched nothing.
 */
const char *value_planner_next_notice(struct value_planner *planner, bool finished);

/* Refuses a --where that the -F functions which were planned so far cannot meet. */
bool value_planner_check_condition(const struct value_planner *planner, struct error *error);

/* To be stored as the function's ATTACHMENT_SIGNATURE. Lives as long as the planner. */
struct bytes value_plan_signature(struct value_planner *planner, const struct value_plan *plan);

struct value_annotation {
	struct value_modules modules;
	bool is_result;
	uint8_t *payload; /* untrusted; changed in place, so annotate it before writing it */
	size_t size;
	/* Takes an ATTACHMENT_TYPE; called once for each key. */
	void (*store)(void *context, uint64_t key, struct bytes attachment);
	void *context;
};

/* Stores the types and names that a payload refers to, and puts their keys for their addresses. */
void value_annotate(struct value_planner *planner, const struct value_plan *plan,
		    const struct value_annotation *annotation);
