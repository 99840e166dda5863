/* A growable run of bytes or text. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "utils/base/vector.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
};

/* Room for `size` more bytes; the caller adds what it uses to buffer->size. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
	buffer->bytes = vector_grown(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
	return buffer->bytes + buffer->size;
}

/* As memcpy(), but without a call for the one or two words that most captured values are. */
static inline void copy_bytes_inline(uint8_t *to, const void *from, size_t size)
{
	if (size >= 8 && size <= 16) {
		memcpy(to, from, 8);
		memcpy(to + size - 8, (const uint8_t *)from + size - 8, 8);
	} else if (size) {
		memcpy(to, from, size);
	}
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		copy_bytes_inline(buffer_room(buffer, size), bytes, size);
	buffer->size += size;
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	buffer_add(buffer, &byte, 1);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a C string, valid until the buffer next changes. */
char *buffer_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ buffer->bytes, buffer->size };
}
