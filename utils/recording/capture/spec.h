/* One value that -A or -R asks for: arg2/x, retval/s, r.URL.Path, arg1/i32%stack+1. */
#pragma once

#include "utils/base/error.h"
#include "utils/recording/abi/abi.h"

#define MAX_SPEC_POSITION 100

enum spec_target {
	SPEC_ARGUMENT,
	SPEC_FLOAT_ARGUMENT,
	SPEC_RESULT,
	SPEC_NAMED,
};

struct value_format {
	const struct value_type *type; /* NULL: as DWARF says */
	bool is_sized;		       /* else an integer or a float takes the size of the value */
	const char *enum_name;	       /* of an enum that is yet to be found */
};

struct value_spec {
	enum spec_target target;
	unsigned position;  /* from 1 */
	const char *path;   /* as typed, without format and location */
	const char *fields; /* the end of the path: "" or ".URL.Path" */
	struct value_format format;
	const char *type_name;	 /* in place of a format: *net/http.Request.URL; else NULL */
	const char *type_fields; /* its end, once format.type is found for a binary */
	struct place place;	 /* if known, it was given; its pieces are whole words */
};

/* `text` is one spec, without commas. Texts and types go to the pool. */
bool value_spec_parse(const char *text, struct type_pool *pool, struct value_spec *spec,
		      struct error *error);

/* Parses a format at *text and moves past it. */
bool value_format_parse(const char **text, struct type_pool *pool, struct value_format *format);
