/* Spells numbers and text as Go does. */
#include "utils/trace/values/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "utils/base/escape.h"

/* Beyond this, a number of no known meaning is more likely an address or a mask than a count. */
#define LARGEST_PLAIN_NUMBER 100000

static void spell_unsigned(struct buffer *text, unsigned __int128 number, unsigned base)
{
	char digits[48], *end = digits + sizeof(digits), *first = end;

	for (; number > UINT64_MAX || (base != 10 && number >= base); number /= base)
		*--first = "0123456789abcdef"[number % base];
	if (base != 10) {
		*--first = "0123456789abcdef"[number];
	} else {
		uint64_t small = number; /* divides much faster */

		do
			*--first = (char)('0' + small % 10);
		while (small /= 10);
	}
	buffer_add(text, first, (size_t)(end - first));
}

void spell_decimal(struct buffer *text, __int128 number)
{
	if (number < 0)
		buffer_add_byte(text, '-');
	spell_unsigned(text, number < 0 ? -(unsigned __int128)number : (unsigned __int128)number,
		       10);
}

static void spell_prefixed(struct buffer *text, unsigned __int128 number, unsigned base)
{
	if (number)
		buffer_add_text(text, base == 16 ? "0x" : "0");
	spell_unsigned(text, number, base);
}

/* What does not show in a terminal, or changes how the rest of a line does. */
static bool is_invisible(uint32_t code)
{
	return utf8_is_control(code) || code == 0xa0 || code == 0xad || code == 0xfeff ||
	       (code >= 0x2000 && code <= 0x200f) || (code >= 0x205f && code <= 0x206f) ||
	       (code >= 0xfff9 && code <= 0xffff && code != 0xfffd) || code >= 0xe0000;
}

static size_t spell_character(struct buffer *text, struct bytes rest, uint8_t quote)
{
	static const char controls[] = "\a\b\f\n\r\t\v\\", letters[] = "abfnrtv\\";
	uint32_t code;
	size_t length = utf8_decode(rest.data, rest.size, &code);
	const char *control = length == 1 && code ? strchr(controls, (int)code) : NULL;

	if (control || *rest.data == quote)
		buffer_printf(text, "\\%c", control ? letters[control - controls] : quote);
	else if (!length || (length == 1 && is_invisible(code)))
		buffer_printf(text, "\\x%02x", *rest.data);
	else if (is_invisible(code))
		buffer_printf(text, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
	else
		buffer_add(text, rest.data, length);
	return length ? length : 1;
}

static void spell_quoted(struct buffer *text, struct bytes bytes, uint8_t quote)
{
	const uint8_t *next = bytes.data, *end = next + bytes.size;

	buffer_add_byte(text, quote);
	while (next < end) {
		const uint8_t *plain = next;

		while (next < end && *next >= ' ' && *next < 0x7f && *next != quote &&
		       *next != '\\')
			next++;
		buffer_add(text, plain, (size_t)(next - plain));
		if (next < end)
			next += spell_character(text, (struct bytes){ next, (size_t)(end - next) },
						quote);
	}
	buffer_add_byte(text, quote);
}

/* How many bytes at the end are the start of a character that the cut went through. */
static size_t severed_bytes(struct bytes bytes)
{
	for (size_t back = 1; back <= MIN(bytes.size, 3); back++) {
		uint8_t byte = bytes.data[bytes.size - back];

		if (byte >= 0xc0)
			return back < 2U + (byte >= 0xe0) + (byte >= 0xf0) ? back : 0;
		if (byte < 0x80)
			break;
	}
	return 0;
}

void spell_text(struct buffer *text, struct value_text quoted)
{
	size_t severed = quoted.is_cut ? severed_bytes(quoted.bytes) : 0;

	quoted.bytes.size -= severed;
	spell_quoted(text, quoted.bytes, '"');
	if (quoted.is_cut)
		buffer_add_text(text, "...");
	if (quoted.missing)
		buffer_printf(text, "+%" PRIu64, quoted.missing + severed);
}

/* A member matches if the bits of its mask, or else its own bits, are as it says. */
static void spell_flags(struct buffer *text, const struct value_type *type, uint64_t number)
{
	uint64_t rest = number;
	size_t start = text->size;

	for (size_t i = 0; i < type->member_count; i++) {
		const struct value_member *flag = &type->members[i];
		uint64_t mask = flag->mask ? flag->mask : flag->number;

		if (mask ? (number & mask) != flag->number || (rest & mask) != flag->number
			 : number)
			continue;
		if (text->size > start)
			buffer_add_byte(text, '|');
		buffer_add_text(text, flag->name);
		rest &= ~mask;
	}
	if (rest && text->size > start)
		buffer_add_byte(text, '|');
	if (rest || text->size == start)
		spell_prefixed(text, rest, 16);
}

static void spell_enum(struct buffer *text, const struct value_type *type, __int128 number)
{
	for (size_t i = 0; i < type->member_count; i++) {
		if (type->members[i].number == (uint64_t)number) {
			buffer_add_text(text, type->members[i].name);
			return;
		}
	}
	spell_decimal(text, number);
}

static void spell_hex(struct buffer *text, const struct value_type *type, __int128 number)
{
	bool is_raw = strcmp(type->name, VALUE_RAW_NAME) == 0;

	buffer_add_text(text, is_raw ? "raw(" : "");
	spell_prefixed(text, number, 16);
	buffer_add_text(text, is_raw ? ")" : "");
}

void spell_integer(struct buffer *text, struct value value)
{
	__int128 number = value_integer(value);
	uint8_t byte = number;

	switch (value.type->kind) {
	case VALUE_BOOL:
		buffer_add_text(text, number ? "true" : "false");
		break;
	case VALUE_CHARACTER:
		spell_quoted(text, (struct bytes){ &byte, 1 }, '\'');
		break;
	case VALUE_UNSIGNED:
		spell_unsigned(text, number, 10);
		break;
	case VALUE_HEX:
		spell_hex(text, value.type, number);
		break;
	case VALUE_OCTAL:
		spell_prefixed(text, number, 8);
		break;
	case VALUE_ENUM:
		spell_enum(text, value.type, number);
		break;
	case VALUE_FLAGS:
		spell_flags(text, value.type, number);
		break;
	default:
		if (value.type->kind == VALUE_NUMBER && number > LARGEST_PLAIN_NUMBER)
			spell_prefixed(text, number, 16);
		else
			spell_decimal(text, number);
	}
}

/* Enough for in_shown_precision(). */
#define MOST_DIGITS 21

static bool reads_back(const char *digits, long double number, size_t size)
{
	if (size == sizeof(float))
		return strtof(digits, NULL) == number;
	return (size == sizeof(double) ? strtod(digits, NULL)
				       : in_shown_precision(strtold(digits, NULL))) == number;
}

/* Just above a power of two floats lie twice as far apart as below, so rounding up may do. */
static bool next_up_reads_back(char *digits, long double number, size_t size)
{
	char *last = strchr(digits, 'e') - 1;

	return *last != '9' && (++*last, reads_back(digits, number, size));
}

/* Writes d.ddde+XX for a positive number, and returns the exponent. */
static long shortest_digits(char digits[static 48], long double number, size_t size)
{
	/* With this many digits, any shorter form that reads back shows as trailing zeros. */
	int precision = size == sizeof(float) ? FLT_DIG : DBL_DIG;

	if (number < (size == sizeof(float) ? FLT_MIN : DBL_MIN))
		precision = 1;
	for (; precision <= MOST_DIGITS; precision++) {
		snprintf(digits, 48, "%.*Le", precision - 1, number);
		if (reads_back(digits, number, size) || next_up_reads_back(digits, number, size))
			break;
	}
	return strtol(strchr(digits, 'e') + 1, NULL, 10);
}

void spell_float(struct buffer *text, long double number, size_t size)
{
	char written[48], digits[48];
	int count = 0;

	if (!isfinite(number)) {
		const char *infinity = number < 0 ? "-Inf" : "+Inf";

		buffer_add_text(text, isinf(number) ? infinity : "NaN");
		return;
	}
	if (signbit(number))
		buffer_add_byte(text, '-');

	long exponent = shortest_digits(written, fabsl(number), size);

	for (const char *next = written; *next != 'e'; next++)
		if (*next >= '0' && *next <= '9')
			digits[count++] = *next;
	while (count > 1 && digits[count - 1] == '0')
		count--;
	/* Go's %v has an exponent below 1e-4 and from 1e6. */
	if (exponent < -4 || exponent >= 6) {
		buffer_printf(text, "%.1s%s%.*se%+03ld", digits, count > 1 ? "." : "", count - 1,
			      digits + 1, exponent);
		return;
	}
	for (long place = MAX(exponent, 0); place >= 0 || place > exponent - count; place--) {
		long index = exponent - place;

		if (place == -1)
			buffer_add_byte(text, '.');
		buffer_add_byte(text, index >= 0 && index < count ? digits[index] : '0');
	}
}
