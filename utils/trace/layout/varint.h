/* LEB128 numbers, and a from that reads untrusted bytes. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/trace/model/model.h"

#define MAX_VARINT_SIZE 10

static inline uint8_t *put_varint(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	return at;
}

static inline size_t varint_size(uint64_t number)
{
	size_t size = 1;

	for (; number >= 0x80; number >>= 7)
		size++;
	return size;
}

static inline uint8_t *put_bytes(uint8_t *at, struct bytes bytes)
{
	copy_bytes_inline(at, bytes.data, bytes.size);
	return at + bytes.size;
}

static inline void buffer_add_varint(struct buffer *buffer, uint64_t number)
{
	uint8_t *at = buffer_room(buffer, MAX_VARINT_SIZE);

	buffer->size += put_varint(at, number) - at;
}

/* Maps a difference that is small either way to a small number. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

/* Reading past the end yields zeros and sets `overrun`. */
struct byte_reader {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct byte_reader byte_reader_over(struct bytes bytes)
{
	return (struct byte_reader){ bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data,
				     false };
}

static inline size_t bytes_left(const struct byte_reader *from)
{
	return from->end - from->at;
}

static inline uint64_t take_varint(struct byte_reader *from)
{
	uint64_t number = 0;

	for (unsigned shift = 0; likely(from->at != from->end && shift < 64); shift += 7) {
		uint8_t byte = *from->at++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	from->at = from->end;
	from->overrun = true;
	return 0;
}

static inline struct bytes take_bytes(struct byte_reader *from, uint64_t size)
{
	struct bytes bytes = { from->at, size };

	if (unlikely(size > bytes_left(from))) {
		from->at = from->end;
		from->overrun = true;
		return (struct bytes){ 0 };
	}
	if (size)
		from->at += size;
	return bytes;
}

/* A length, then that many bytes. */
static inline struct bytes take_counted(struct byte_reader *from)
{
	return take_bytes(from, take_varint(from));
}

static inline struct bytes take_rest(struct byte_reader *from)
{
	return take_bytes(from, bytes_left(from));
}
