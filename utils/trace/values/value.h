/* Moves about in a payload by its types. Every step is checked: payloads are untrusted. */
#pragma once

#include "utils/trace/values/decoder.h"
#include "utils/trace/values/signature.h"

/* One call's arguments, or its results. It lasts until its decoder opens another. */
struct payload {
	struct value_decoder *decoder;
	const struct signature *signature;
	const struct parameter_list *parameters;
	struct bytes bytes;
};

/* It was captured as far as `end`. */
struct value {
	const struct payload *payload;
	const struct value_type *type;
	uint32_t at, end;
	uint64_t mask; /* of a bit field */
};

/* NULL if the function has none, or a malformed one. */
const struct signature *value_decoder_signature(struct value_decoder *decoder, uint32_t function);

/* For go_summary_add() to remember its choice for each type. */
struct map *value_decoder_summaries(struct value_decoder *decoder);

/* False if the bytes cannot be this signature's. */
bool payload_open(struct payload *payload, struct value_decoder *decoder,
		  const struct signature *signature, bool is_result, struct bytes bytes);

struct value payload_value(const struct payload *payload, const struct parameter *parameter);

static inline const uint8_t *value_data(struct value value)
{
	return value.payload->bytes.data + value.at;
}

static inline size_t value_captured(struct value value)
{
	return value.end - value.at;
}

/* Whether enough was captured to say anything of it. */
bool value_is_captured(struct value value);

/* Zero where it was not captured. */
uint64_t value_word(struct value value, size_t index);

bool value_is_nil(struct value value);

/* Of an integer or a pointer; extended by its sign if it has one. */
__int128 value_integer(struct value value);
long double value_float(struct value value);

/* Rounds to 64 bits, which every machine's long double holds, so that all show the same. */
long double in_shown_precision(long double number);

struct value value_member(struct value value, const struct value_member *member);
bool value_field(struct value value, const char *name, struct value *field);

/* `items` is an array, or what value_follow() gave for a slice. */
struct value value_item(struct value items, const struct value_type *type, uint64_t index);

enum target_state {
	TARGET_COPIED,
	TARGET_NOT_COPIED, /* nil, empty, or beyond the limits */
	TARGET_UNREADABLE,
};

/* What the value's pointer leads to. `target` has no bytes unless they were copied. */
enum target_state value_follow(struct value value, struct value *target);

/* What an interface holds; its type is unknown if the recorder could not find it. */
enum target_state value_unwrap(struct value interface, struct value *held);

/* The name for a closure or a symbol, or else NULL and its address. */
const char *value_symbol(struct value value, uint64_t *address);

struct value_text {
	struct bytes bytes;
	bool is_cut;
	uint64_t missing; /* how many bytes, if that is known */
};

/* Of a string, a C string, a []byte or an array of characters. False for others and unreadable. */
bool value_text(struct value value, struct value_text *text);

/* Of a string, a slice, an array, a map or a channel. */
bool value_length(struct value value, uint64_t *length);
