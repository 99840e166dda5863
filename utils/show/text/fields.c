/* Reads lists of columns, as -f and -s take them, against a view's table. */
#include "utils/show/text/fields.h"

#include "utils/base/buffer.h"

static const char *field_name(struct field_table table, size_t index)
{
	return *(const char *const *)((const char *)table.rows + index * table.row_size);
}

/* uftrace spells total-avg as total_avg too. */
static bool is_spelling_of(const char *name, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] != (text[i] == '_' ? '-' : text[i]))
			return false;
	return !name[length];
}

bool field_read(struct field_table table, const char **text, size_t *index, struct error *error)
{
	const char *name = *text;
	size_t length = strcspn(name, ",");
	struct buffer choices = { 0 };

	*text += length + (name[length] == ',');
	for (*index = 0; *index < table.count; ++*index)
		if (is_spelling_of(field_name(table, *index), name, length))
			return true;
	for (size_t i = 0; i < table.count; i++)
		buffer_printf(&choices, "%s%s", i ? ", " : "", field_name(table, i));
	error_set(error, "'%.*s' is not a field here; choose from %s", (int)MIN(length, 100), name,
		  buffer_text(&choices));
	buffer_free(&choices);
	return false;
}

bool fields_parse(struct field_table table, const char *text, field_set *fields,
		  struct error *error)
{
	if (!text)
		return true;
	if (!strcmp(text, "all") || !strcmp(text, "none")) {
		*fields = *text == 'a' ? UINT64_MAX >> (64 - table.count) : 0;
		return true;
	}
	if (*text == '+')
		text++;
	else
		*fields = 0;
	do {
		size_t index;

		if (!field_read(table, &text, &index, error))
			return false;
		*fields |= FIELD_BIT(index);
	} while (*text);
	return true;
}
