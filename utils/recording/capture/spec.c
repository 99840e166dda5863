/* Parses the specs of -A and -R. doc/values.md has the grammar. */
#include "utils/recording/capture/spec.h"

#include <ctype.h>

#include "utils/recording/capture/libc.h"
#include "utils/trace/values/path.h"

#define MAX_STACK_WORD 4096
#define MAX_RAW_BYTES 4096
#define MAX_SLICE_NESTING 3

/* A name comes before any that it starts with. */
static const struct format_name {
	const char *name;
	enum value_kind kind;
	uint8_t size;
	const char *type_name;
} format_names[] = {
	{ "string", VALUE_STRING, 16, "" },
	{ "bytes", VALUE_SLICE, 24, "" },
	{ "bool", VALUE_BOOL, 1, "" },
	{ "error", VALUE_INTERFACE, 16, "error" },
	{ "iface", VALUE_INTERFACE, 16, "interface" },
	{ "any", VALUE_INTERFACE, 16, "" },
	{ "map", VALUE_MAP, 8, "" },
	{ "chan", VALUE_CHANNEL, 8, "" },
	{ "func", VALUE_CLOSURE, 8, "" },
	{ "duration", VALUE_SIGNED, 8, "time.Duration" },
	{ "d", VALUE_NUMBER, 8, "" },
	{ "i", VALUE_SIGNED, 8, "" },
	{ "u", VALUE_UNSIGNED, 8, "" },
	{ "x", VALUE_HEX, 8, "" },
	{ "o", VALUE_OCTAL, 8, "" },
	{ "c", VALUE_CHARACTER, 1, "" },
	{ "f", VALUE_FLOAT, 8, "" },
	{ "p", VALUE_SYMBOL, 8, "" },
	{ "s", VALUE_C_STRING, 8, "" },
	{ "S", VALUE_REFERENCE, 8, "" },
};

static bool skip(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(*text, word, length) != 0)
		return false;
	*text += length;
	return true;
}

/* 0 where there is none, or one above `most`. */
static unsigned take_number(const char **text, unsigned most)
{
	char *end;

	if (!isdigit((uint8_t)**text))
		return 0;

	unsigned long number = strtoul(*text, &end, 10);

	*text = end;
	return number <= most ? number : 0;
}

static struct value_type *array_of_bytes(struct type_pool *pool, uint64_t count)
{
	struct value_type *type =
		type_pool_add(pool, VALUE_ARRAY, count, type_pool_add(pool, VALUE_HEX, 1, NULL));

	type->extent = count;
	type->align = 1;
	return type;
}

static bool parse_bits(const char **text, struct value_type *type)
{
	unsigned bits = take_number(text, 80);
	bool is_float = type->kind == VALUE_FLOAT;

	if (bits != 32 && bits != 64 && (is_float ? bits != 80 : bits != 8 && bits != 16))
		return false;
	/* A character and a pointer have their own size, whatever is said. */
	if (is_float || (value_kind_is_integer(type->kind) && type->kind != VALUE_CHARACTER))
		type->size = type->align = bits == 80 ? 16 : bits / 8;
	if (type->kind == VALUE_NUMBER || (bits == 80 && LONG_DOUBLE_IS_QUADRUPLE))
		type->extent = 1;
	return true;
}

static bool parse_named_format(const char **text, struct type_pool *pool,
			       struct value_format *format)
{
	const struct format_name *named = format_names, *end = named + COUNT_OF(format_names);

	while (named < end && !skip(text, named->name))
		named++;
	if (named == end)
		return false;

	struct value_type *type = type_pool_add(pool, named->kind, named->size, NULL);

	type->name = named->type_name;
	type->extent = named->kind == VALUE_INTERFACE && *named->type_name;
	if (named->kind == VALUE_REFERENCE)
		type->element = type_pool_add(pool, VALUE_STRING, 2 * VALUE_WORD, NULL);
	if (named->kind == VALUE_SLICE) {
		struct value_type *byte = type_pool_add(pool, VALUE_UNSIGNED, 1, NULL);

		byte->name = "uint8";
		type->element = byte;
	}
	format->type = type;
	format->is_sized =
		named->name[1] || isdigit((uint8_t)**text) || named->kind == VALUE_CHARACTER;
	return named->name[1] || !isdigit((uint8_t)**text) || parse_bits(text, type);
}

static const char *take_name(const char **text, struct type_pool *pool)
{
	size_t length = strcspn(*text, "%, ");

	*text += length;
	return type_pool_text(pool, *text - length, length);
}

bool value_format_parse(const char **text, struct type_pool *pool, struct value_format *format)
{
	unsigned slices = 0;

	*format = (struct value_format){ .is_sized = true };
	while (skip(text, "[]"))
		slices++;
	if (skip(text, "e:")) {
		const char *name = take_name(text, pool);

		format->type = libc_constants(name, pool);
		if (!format->type)
			*format = (struct value_format){
				type_pool_add(pool, VALUE_SIGNED, sizeof(int), NULL), false, name
			};
		return *name && !slices;
	}
	if (skip(text, "t")) {
		format->type = array_of_bytes(pool, take_number(text, MAX_RAW_BYTES));
		if (skip(text, ":"))
			take_name(text, pool);
	} else if (!parse_named_format(text, pool, format)) {
		return false;
	}
	if (!format->type->size || slices > MAX_SLICE_NESTING)
		return false;
	for (; slices; slices--)
		format->type = type_pool_add(pool, VALUE_SLICE, 3 * VALUE_WORD, format->type);
	return true;
}

static bool parse_location(const char **text, struct place *place)
{
	place->is_known = true;
	if (skip(text, "stack")) {
		skip(text, "+");

		uint64_t word = take_number(text, MAX_STACK_WORD);

		return word && place_add(place, (struct piece){ PIECE_STACK,
								FIRST_STACK_ARGUMENT +
									(word - 1) * VALUE_WORD,
								0, MAX_RAW_BYTES });
	}
	do {
		struct piece piece = { PIECE_REGISTER, 0, place->count * VALUE_WORD, VALUE_WORD };
		size_t length = strcspn(*text, "+");

		if (!register_by_name(*text, length, &piece.from) || !place_add(place, piece))
			return false;
		*text += length;
	} while (skip(text, "+"));
	return true;
}

static bool parse_target(const char *path, struct value_spec *spec)
{
	static const char *const prefixes[] = {
		[SPEC_ARGUMENT] = "arg", [SPEC_FLOAT_ARGUMENT] = "fparg", [SPEC_RESULT] = "retval"
	};

	spec->fields = path + strcspn(path, ".");
	for (spec->target = 0; spec->target < SPEC_NAMED; spec->target++) {
		const char *rest = path;

		if (!skip(&rest, prefixes[spec->target]) ||
		    rest + strspn(rest, "0123456789") != spec->fields)
			continue;
		if (rest == spec->fields && spec->target != SPEC_RESULT)
			continue;
		spec->position = rest == spec->fields ? 1 : take_number(&rest, MAX_SPEC_POSITION);
		return spec->position;
	}
	return true;
}

/* fparg takes a size alone, too. */
static bool parse_float_size(const char **text, struct type_pool *pool, struct value_format *format)
{
	struct value_type *type = type_pool_add(pool, VALUE_FLOAT, sizeof(double), NULL);

	*format = (struct value_format){ .type = type, .is_sized = true };
	return parse_bits(text, type);
}

/* A type has a dot after its package. In a format, only a name after a colon may have one. */
static bool take_type_name(const char **text, struct type_pool *pool, struct value_spec *spec)
{
	size_t length = strcspn(*text, "%");

	if (!memchr(*text, '.', length) || memchr(*text, ':', length) || *spec->fields)
		return false;
	spec->type_name = type_pool_text(pool, *text, length);
	*text += length;
	return true;
}

bool value_spec_parse(const char *text, struct type_pool *pool, struct value_spec *spec,
		      struct error *error)
{
	const char *rest = text + strcspn(text, "/%");

	*spec = (struct value_spec){ .path = type_pool_text(pool, text, (size_t)(rest - text)) };
	if (!*spec->path || spec->path[value_path_length(spec->path)] ||
	    strpbrk(spec->path, "[(") || !parse_target(spec->path, spec))
		return fail(error,
			    "'%s' names no value; write arg1 to arg%d, fparg1, retval, or a name "
			    "such as r.URL.Path",
			    spec->path, MAX_SPEC_POSITION);
	if (skip(&rest, "/") && !take_type_name(&rest, pool, spec)) {
		bool parsed = spec->target == SPEC_FLOAT_ARGUMENT && isdigit((uint8_t)*rest)
				      ? parse_float_size(&rest, pool, &spec->format)
				      : value_format_parse(&rest, pool, &spec->format);

		if (!parsed || (*rest && *rest != '%'))
			return fail(error,
				    "'%s' has an unknown format; use d i u x o c f (with 8, 16, 32 "
				    "or 64), p s S e:ENUM tBYTES, "
				    "or string bytes bool error any iface map chan func duration "
				    "[]FORMAT, or a type: arg2/*net/http.Request.URL",
				    text);
	}
	if (!skip(&rest, "%"))
		return true;
	if (!parse_location(&rest, &spec->place) || *rest || *spec->fields)
		return fail(error,
			    "'%s' has a bad location; write %s or %%stack+1, after a name without "
			    "fields",
			    text, EXAMPLE_REGISTERS);

	const struct piece *last = &spec->place.pieces[spec->place.count - 1];
	const struct value_type *type = spec->format.type;

	if (type && type->size > last->offset + last->size)
		return fail(error, "'%s' needs %d registers; join them with +", text,
			    (int)(ALIGN_UP(type->size, VALUE_WORD) / VALUE_WORD));
	return true;
}
