/* Keeps a traced program's text from meaning anything to a terminal or a parser. */
#pragma once

#include <stdbool.h>

#include "utils/base/buffer.h"

/* The length of the valid UTF-8 sequence that starts `bytes`, or 0. */
size_t utf8_decode(const uint8_t *bytes, size_t size, uint32_t *code_point);

/*
 * Adds the byte or character that xHH, uHHHH or UHHHHHHHH at the start of `text` stands for, and
 * returns that length. Otherwise it adds nothing and returns 0.
 */
size_t buffer_add_hex_escape(struct buffer *buffer, const char *text);

/* A control character, a line separator or a direction override. */
bool utf8_is_control(uint32_t code);

/* Control characters, direction overrides and invalid UTF-8 become \x1b, \u202e and \xff. */
void buffer_add_printable(struct buffer *buffer, const char *text);

/* A JSON string with its quotes. An invalid byte becomes the four characters \xff. */
void buffer_add_json(struct buffer *buffer, const char *text);

/* A printable, quoted CSV field. A leading ' keeps a spreadsheet from running it as a formula. */
void buffer_add_csv(struct buffer *buffer, const char *text);
