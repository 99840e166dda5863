/* The usual ways to store an option's value. */
#include "cmds/options.h"

#include "utils/base/buffer.h"
#include "utils/base/units.h"

bool store_flag(const struct option_spec *option UNUSED, const char *value UNUSED, void *field,
		struct error *error UNUSED)
{
	*(bool *)field = true;
	return true;
}

bool store_constant(const struct option_spec *option, const char *value UNUSED, void *field,
		    struct error *error)
{
	if (*(int *)field && *(int *)field != option->constant)
		return fail(error, "an earlier option chose otherwise; give only one of them");
	*(int *)field = option->constant;
	return true;
}

bool store_choice(const struct option_spec *option, const char *value, void *field,
		  struct error *error)
{
	struct buffer choices = { 0 };

	for (int i = 0; option->choices[i]; i++)
		if (!strcmp(option->choices[i], value)) {
			*(int *)field = i;
			return true;
		}
	for (int i = 0; option->choices[i]; i++)
		buffer_printf(&choices, "%s%s", i ? ", " : "", option->choices[i]);
	error_set(error, "'%s' is not one of %s", value, buffer_text(&choices));
	buffer_free(&choices);
	return false;
}

bool store_text(const struct option_spec *option UNUSED, const char *value, void *field,
		struct error *error UNUSED)
{
	*(const char **)field = value;
	return true;
}

bool store_list(const struct option_spec *option UNUSED, const char *value, void *field,
		struct error *error UNUSED)
{
	vector_push((text_list *)field, value);
	return true;
}

bool store_count(const struct option_spec *option UNUSED, const char *value, void *field,
		 struct error *error)
{
	return parse_count(value, field) || fail(error, "'%s' is not a whole number", value);
}

bool store_time(const struct option_spec *option UNUSED, const char *value, void *field,
		struct error *error)
{
	return parse_time(value, field) ||
	       fail(error, "'%s' is not a time; write it like 500us, 1.5ms or 10s", value);
}

bool store_size(const struct option_spec *option UNUSED, const char *value, void *field,
		struct error *error)
{
	return parse_size(value, field) ||
	       fail(error, "'%s' is not a size; write it like 4096, 128K or 64M", value);
}
