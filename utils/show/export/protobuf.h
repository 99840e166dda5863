/* Appends fields in the wire format of Protocol Buffers. */
#pragma once

#include "utils/base/buffer.h"

void proto_varint(struct buffer *message, uint64_t number);

void proto_number(struct buffer *message, unsigned field, uint64_t number);
void proto_fixed64(struct buffer *message, unsigned field, uint64_t number);
void proto_bytes(struct buffer *message, unsigned field, const void *bytes, size_t size);

/* Made printable, and so the valid UTF-8 that decoders insist on. */
void proto_text(struct buffer *message, unsigned field, const char *text);

/* What is added until proto_end() gets the result is one field: a message, or packed numbers. */
size_t proto_begin(struct buffer *message, unsigned field);
void proto_end(struct buffer *message, size_t begun);
