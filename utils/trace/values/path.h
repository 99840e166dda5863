/* Names one value of a recorded call: id, r.URL.Path, items[0], arg2, retval, len(name). */
#pragma once

#include "utils/base/error.h"
#include "utils/protocol/condition.h"
#include "utils/trace/values/value.h"

struct call_values {
	uint32_t function;
	struct bytes args, results;
};

/* How much of `text` is a path; 0 if it does not start with one. */
size_t value_path_length(const char *text);

/* Refuses a text that is not wholly a path. */
bool value_path_check(const char *path, struct error *error);

/* Whether the function has the argument or result that the path starts from. */
bool value_path_applies(const char *path, struct value_decoder *decoder, uint32_t function);

/* Where a path leads in any payload of a signature. */
struct path_place {
	bool has_root, is_result, is_length;
	const struct value_type *type; /* NULL if that depends on the values, or is not captured */
	uint8_t hop_count;
	uint16_t offsets[MAX_TEST_HOPS + 1]; /* as in struct probe_test */
};

/* `most_bytes` are sure to be captured of any struct. */
struct path_place value_path_place(const char *path, const struct signature *signature,
				   size_t most_bytes);

/* The part of a path that -A could name. */
struct bytes value_path_stem(const char *path);

enum path_outcome {
	PATH_UNRELATED, /* the function has no such value */
	PATH_MISSING,	/* it has, but this call's was not captured */
	PATH_FOUND,
};

/* It must not be moved, and lasts until its decoder opens another payload. */
struct found_value {
	struct value value;
	struct payload payload;
	uint64_t length;
	enum value_gap gap; /* of a missing one */
	bool is_result;
};

enum path_outcome value_path_find(const char *path, struct value_decoder *decoder,
				  const struct call_values *call, struct found_value *found);

/* Adds the value's spelling, or "?" if it is missing. False for PATH_UNRELATED. */
bool value_path_format(const char *path, struct value_decoder *decoder,
		       const struct call_values *call, struct buffer *text);

/* Goes through pointers and interfaces to what they lead to. False if that was not captured. */
bool value_dereference(struct value *value);

/* The same, and also through a pointer that is spelled as an address, to reach a field. */
bool value_enter(struct value *value);
