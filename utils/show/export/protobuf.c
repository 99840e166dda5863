/* Appends fields in the wire format of Protocol Buffers. */
#include "utils/show/export/protobuf.h"

#include <endian.h>

#include "utils/base/escape.h"

enum wire_type {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_LENGTH,
};

enum {
	MAX_VARINT_SIZE = 10
};

static inline size_t encode(uint8_t *bytes, uint64_t number)
{
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[size++] = (uint8_t)(number | 0x80);
	bytes[size] = (uint8_t)number;
	return size + 1;
}

void proto_varint(struct buffer *message, uint64_t number)
{
	uint8_t *room = buffer_room(message, MAX_VARINT_SIZE);

	message->size += encode(room, number);
}

static inline void add_key_and_number(struct buffer *message, unsigned field, enum wire_type type,
				      uint64_t number)
{
	uint8_t *room = buffer_room(message, 2 * MAX_VARINT_SIZE);
	size_t key_size = encode(room, field << 3 | type);

	message->size += key_size + encode(room + key_size, number);
}

void proto_number(struct buffer *message, unsigned field, uint64_t number)
{
	add_key_and_number(message, field, WIRE_VARINT, number);
}

void proto_fixed64(struct buffer *message, unsigned field, uint64_t number)
{
	number = htole64(number);
	proto_varint(message, field << 3 | WIRE_FIXED64);
	buffer_add(message, &number, sizeof(number));
}

void proto_bytes(struct buffer *message, unsigned field, const void *bytes, size_t size)
{
	add_key_and_number(message, field, WIRE_LENGTH, size);
	buffer_add(message, bytes, size);
}

void proto_text(struct buffer *message, unsigned field, const char *text)
{
	size_t begun = proto_begin(message, field);

	buffer_add_printable(message, text);
	proto_end(message, begun);
}

/* One byte is kept for the length, which is enough for most. */
size_t proto_begin(struct buffer *message, unsigned field)
{
	add_key_and_number(message, field, WIRE_LENGTH, 0);
	return message->size;
}

void proto_end(struct buffer *message, size_t begun)
{
	size_t size = message->size - begun;
	uint8_t length[MAX_VARINT_SIZE];

	if (likely(size < 0x80)) {
		message->bytes[begun - 1] = (uint8_t)size;
		return;
	}

	size_t more = encode(length, size) - 1;

	buffer_room(message, more);
	memmove(message->bytes + begun + more, message->bytes + begun, size);
	memcpy(message->bytes + begun - 1, length, more + 1);
	message->size += more;
}
