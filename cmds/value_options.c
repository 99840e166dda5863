/* The options that choose which values are recorded. */
#include "cmds/value_options.h"

#include "machine/registers.h"

#define VALUE(name, letter, value, store, field)                                                   \
	OPTION(name, letter, value, store, struct value_options, field)

static bool store_limit(const struct option_spec *option, const char *value, void *field,
			struct error *error)
{
	return store_size(option, value, field, error) &&
	       (*(uint64_t *)field || fail(error, "0 would copy nothing; give at least 1"));
}

static const struct option_spec values[] = {
	{ VALUE("auto-args", 'a', NULL, store_flag, automatic),
	  "record all arguments and results; they may be secrets" },
	{ VALUE("argument", 'A', "FUNC[@SPECS]", store_list, arguments),
	  "record FUNC's arguments, or these: id, r.URL.Path, arg1/s, "
	  "arg2/x" EXAMPLE_SECOND_ARGUMENT },
	{ VALUE("retval", 'R', "FUNC[@SPECS]", store_list, results),
	  "record FUNC's results, or these: err, retval/x" },
	{ VALUE("errors", 0, NULL, store_flag, errors),
	  "record just the values of type error, and what panics, for 'tracer report --errors'" },
	{ VALUE("max-string", 0, "BYTES", store_limit, max_string),
	  "copy this much of a string (default: 128)" },
	{ VALUE("max-items", 0, "N", store_limit, max_items),
	  "copy this many items of a slice or an array (default: 16)" },
	{ VALUE("max-bytes", 0, "BYTES", store_limit, max_bytes),
	  "copy this much of a struct or an array (default: 256)" },
};

const struct option_group value_group = {
	OPTION_GROUP("Values", values, struct value_options),
};
