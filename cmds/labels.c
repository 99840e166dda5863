/* Keys are kept plain, since other tools make column and attribute names of them. */
#include "cmds/labels.h"

#include <ctype.h>

#define LONGEST_LABEL 1000

bool store_label(const struct option_spec *option, const char *value, void *field,
		 struct error *error)
{
	size_t length = 0;

	while (isalnum((unsigned char)value[length]) ||
	       (value[length] && strchr("_.-", value[length])))
		length++;
	if (!length || value[length] != '=' || strlen(value) > LONGEST_LABEL)
		return fail(error,
			    "a label is a key of letters, digits, '_', '.' and '-', then = and a "
			    "value, "
			    "in at most %d bytes; write one like env=prod",
			    LONGEST_LABEL);
	return store_list(option, value, field, error);
}
