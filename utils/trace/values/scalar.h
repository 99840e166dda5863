/* Spells numbers and text as Go does. */
#pragma once

#include "utils/trace/values/value.h"

void spell_decimal(struct buffer *text, __int128 number);

/* Any kind of integer. */
void spell_integer(struct buffer *text, struct value value);

/* The shortest digits that read back the same in a float of `size` bytes. */
void spell_float(struct buffer *text, long double number, size_t size);

/* Go-quoted, and followed by a mark if it was cut. */
void spell_text(struct buffer *text, struct value_text quoted);
