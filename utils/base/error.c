/* A failure as a value. */
#include "utils/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
	/* The old message may be one of the arguments. */
	struct error described;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(described.message, sizeof(described.message), format, arguments);
	va_end(arguments);
	*error = described;
}
