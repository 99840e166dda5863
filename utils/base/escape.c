/* Keeps a traced program's text from meaning anything to a terminal or a parser. */
#include "utils/base/escape.h"

#include <ctype.h>

size_t utf8_decode(const uint8_t *bytes, size_t size, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

	if (!size)
		return 0;
	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	*code_point = code;
	return length;
}

static void add_utf8(struct buffer *buffer, uint32_t code)
{
	static const uint8_t lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buffer_add_byte(buffer, lead[trailing] | code >> 6 * trailing);
	while (trailing--)
		buffer_add_byte(buffer, 0x80 | (code >> 6 * trailing & 0x3f));
}

size_t buffer_add_hex_escape(struct buffer *buffer, const char *text)
{
	static const uint8_t digit_counts[256] = { ['x'] = 2, ['u'] = 4, ['U'] = 8 };
	size_t count = digit_counts[(uint8_t)*text];
	char digits[9] = "";

	for (size_t i = 0; i < count && isxdigit((uint8_t)text[1 + i]); i++)
		digits[i] = text[1 + i];

	uint32_t code = strtoul(digits, NULL, 16);

	if (!count || strlen(digits) != count || code > 0x10ffff)
		return 0;
	if (*text == 'x')
		buffer_add_byte(buffer, code);
	else
		add_utf8(buffer, code);
	return 1 + count;
}

bool utf8_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

struct dialect {
	const char *special;   /* printable characters that need an escape */
	char escape;	       /* what precedes one of them */
	const char *byte_lead; /* what precedes the two digits of a byte */
	bool controls_as_bytes;
};

static void add_escaped(struct buffer *buffer, const char *text, const struct dialect *dialect)
{
	const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);

	while (next < end) {
		const uint8_t *plain = next;
		uint32_t code = 0;

		while (*next >= ' ' && *next < 0x7f && *next != '"' && *next != '\\')
			next++;
		buffer_add(buffer, plain, (size_t)(next - plain));
		if (next == end)
			break;

		size_t length = utf8_decode(next, (size_t)(end - next), &code);

		if (!length ||
		    (length == 1 && utf8_is_control(code) && dialect->controls_as_bytes)) {
			buffer_printf(buffer, "%s%02x", dialect->byte_lead, *next);
		} else if (utf8_is_control(code)) {
			buffer_printf(buffer, "\\u%04x", code);
		} else {
			if (strchr(dialect->special, *next))
				buffer_add_byte(buffer, (uint8_t)dialect->escape);
			buffer_add(buffer, next, length);
		}
		next += length ? length : 1;
	}
}

void buffer_add_printable(struct buffer *buffer, const char *text)
{
	static const struct dialect terminal = { "", 0, "\\x", true };

	add_escaped(buffer, text, &terminal);
}

void buffer_add_json(struct buffer *buffer, const char *text)
{
	static const struct dialect json = { "\"\\", '\\', "\\\\x", false };

	buffer_add_byte(buffer, '"');
	add_escaped(buffer, text, &json);
	buffer_add_byte(buffer, '"');
}

void buffer_add_csv(struct buffer *buffer, const char *text)
{
	static const struct dialect csv = { "\"", '"', "\\x", true };

	buffer_add_byte(buffer, '"');
	if (*text && strchr("=+-@", *text))
		buffer_add_byte(buffer, '\'');
	add_escaped(buffer, text, &csv);
	buffer_add_byte(buffer, '"');
}
