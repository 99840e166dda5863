/* Reads untrusted bytes in order. Past the end it yields zeros and remembers the failure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next;
	size_t left;
	uint64_t address; /* of `next` */
	bool failed;
};

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->next;

	if (size > cursor->left || !bytes) {
		*cursor = (struct cursor){ .failed = true };
		return NULL;
	}
	cursor->next += size;
	cursor->address += size;
	cursor->left -= size;
	return bytes;
}

static inline struct cursor cursor_skipped(struct cursor cursor, uint64_t size)
{
	cursor_take(&cursor, size);
	return cursor;
}

/* Takes the next `size` bytes as a cursor of their own. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	struct cursor part = *cursor;

	part.left = size;
	return cursor_take(cursor, size) ? part : *cursor;
}

/* A little-endian number of at most 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_take(cursor, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static inline uint64_t cursor_number_at(struct cursor cursor, uint64_t offset, size_t size)
{
	cursor_take(&cursor, offset);
	return cursor_number(&cursor, size);
}

/* An unsigned LEB128 number, which is also Go's varint. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t number = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cursor_number(cursor, 1);

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	*cursor = (struct cursor){ .failed = true };
	return 0;
}

/* Cuts off what follows the last NUL, so that every text within is terminated. */
static inline struct cursor cursor_of_texts(struct cursor cursor)
{
	while (cursor.left && cursor.next[cursor.left - 1])
		cursor.left--;
	return cursor;
}

/* `texts` comes from cursor_of_texts(). An offset outside it gives "". */
static inline const char *cursor_text_at(struct cursor texts, uint64_t offset)
{
	return offset < texts.left ? (const char *)texts.next + offset : "";
}
