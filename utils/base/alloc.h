/* Allocation that cannot fail: without memory, tracer says so and exits. */
#pragma once

#include <stddef.h>

#include "utils/base/compiler.h"

#define NEVER_NULL __attribute__((returns_nonnull))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *bytes, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
