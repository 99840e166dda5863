/* The signatures of common functions of the C library, which seldom comes with DWARF. */
#pragma once

#include "utils/recording/abi/abi.h"

bool libc_describes(const char *symbol);

/* False if the function is not in the table. */
bool libc_prototype(const char *symbol, struct type_pool *pool, struct prototype *prototype);

/* A set of named constants, such as "open" or "signal"; NULL if there is none of that name. */
const struct value_type *libc_constants(const char *name, struct type_pool *pool);
