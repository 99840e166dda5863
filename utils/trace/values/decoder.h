/*
 * Reads the values of recorded calls. It gets signatures through a callback, so it serves a trace
 * and a live process alike. One thread uses a decoder.
 */
#pragma once

#include "utils/base/buffer.h"
#include "utils/trace/model/model.h"

/* Empty if there is none. The bytes need last only until the next lookup. */
typedef struct bytes attachment_lookup(const void *context, enum attachment_kind kind,
				       uint64_t key);

struct value_decoder;

struct value_decoder *value_decoder_create(attachment_lookup *lookup, const void *context);
void value_decoder_free(struct value_decoder *decoder);

/* Why a value could not decide a comparison, where recording it otherwise would help. */
enum value_gap {
	GAP_NONE,
	GAP_FIELD, /* that -A or -R can name */
	GAP_LIMIT, /* an item, or a field of what an interface holds */
	GAP_TEXT,  /* cut too short */
};

struct value_doubt {
	enum value_gap gap;
	const char *path;
	bool is_result;
};

/* The last that a comparison met; its user clears it. */
struct value_doubt *value_decoder_doubt(struct value_decoder *decoder);

enum format_flag {
	FORMAT_RESULTS = 1 << 0, /* the payload holds results, not arguments */
	FORMAT_NAMES = 1 << 1,	 /* id: 42 */
	FORMAT_GROUPED = 1 << 2, /* several values go in parentheses */
};

/* How values are spelled for a person. */
struct value_style {
	/* What summaries are fitted into, as far as they can be. 0 shows every field instead. */
	size_t width;
	uint64_t now; /* when they were captured, in nanoseconds since 1970; 0 if that is not known
		       */
	/* Adds the name of a type or a function in a shorter form. May be NULL. */
	void (*shorten)(void *context, const char *name, struct buffer *text);
	void *context;
};

/*
 * Adds the values joined by ", ", as printable UTF-8; nothing if there are none. Without a style
 * they have the spelling that programs read, which must not change.
 */
void format_values(struct value_decoder *decoder, uint32_t function, struct bytes captured,
		   unsigned flags, const struct value_style *style, struct buffer *text);

/* Adds a call into Go's runtime as the source has it: chan <- 7. False for any other call. */
bool format_channel_operation(struct value_decoder *decoder, uint32_t function, struct bytes args,
			      const struct value_style *style, struct buffer *text);
