/* Options as tables, from which parsing and help both come. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "utils/base/error.h"
#include "utils/base/vector.h"

struct option_spec;

/* Stores `value` (NULL for a flag) in `field`. The caller adds the option's name to an error. */
typedef bool option_store(const struct option_spec *option, const char *value, void *field,
			  struct error *error);

struct option_spec {
	const char *name; /* without its dashes */
	char letter;
	const char *value_name; /* NULL for a flag */
	option_store *store;
	size_t offset;		    /* of the field in its group's struct */
	const char *help;	    /* NULL for another spelling, which help leaves out */
	const char *const *choices; /* for store_choice; ends with NULL */
	int constant;		    /* for store_constant, or a store function's own use */
};

/* The field's type is given beside each. Texts live as long as the process. */
option_store store_flag;     /* bool */
option_store store_constant; /* int or enum, at first 0; two that differ are refused */
option_store store_choice;   /* int or enum: the index in `choices` */
option_store store_text;     /* const char * */
option_store store_list;     /* text_list: the option repeats */
option_store store_count;    /* uint64_t */
option_store store_time;     /* uint64_t nanoseconds */
option_store store_size;     /* uint64_t bytes */

/* Options that fill one struct. Commands share groups. */
struct option_group {
	const char *title; /* NULL if help leaves the group out */
	const struct option_spec *options;
	size_t count;
	size_t size;	      /* of the struct */
	const void *defaults; /* the struct's first contents, or NULL for zeros */
};

/* The usual head of a row: { OPTION("depth", 'D', "N", store_count, struct x, depth), "help" } */
#define OPTION(long_name, short_name, value, how, type, field)                                     \
	.name = (long_name), .letter = (short_name), .value_name = (value), .store = (how),        \
	.offset = offsetof(type, field)

#define OPTION_GROUP(heading, table, type)                                                         \
	.title = (heading), .options = (table), .count = COUNT_OF(table), .size = sizeof(type)
