/* Allocation that cannot fail. */
#include "utils/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *memory)
{
	if (memory)
		return memory;
	fputs("tracer: out of memory; raise the memory limit, or narrow the job with filters\n",
	      stderr);
	_exit(EXIT_FAILURE);
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return or_exit(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return or_exit(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return or_exit(length < 0 ? NULL : text);
}
