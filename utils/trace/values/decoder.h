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

enum format_flag {
	FORMAT_RESULTS = 1 << 0, /* the payload holds results, not arguments */
	FORMAT_NAMES = 1 << 1,	 /* id: 42 */
	FORMAT_GROUPED = 1 << 2, /* several values go in parentheses */
};

/* Adds the values joined by ", ", as printable UTF-8. Adds nothing for an empty payload. */
void format_values(struct value_decoder *decoder, uint32_t function, struct bytes captured,
		   unsigned flags, struct buffer *text);
