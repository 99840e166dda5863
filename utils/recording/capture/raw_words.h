/* The arguments of a gc function whose types are not known, as the words that they consist of. */
#pragma once

#include "utils/program/binary.h"
#include "utils/recording/abi/abi.h"

/* Adds a slot for each parameter, and sets `is_variadic` if further ones are left out. */
void raw_words_read(struct binary *binary, const struct code_function *function,
		    struct type_pool *pool, struct prototype *prototype);

/* Whether the type is a raw word, or a struct of them. */
bool is_raw_type(const struct value_type *type);
