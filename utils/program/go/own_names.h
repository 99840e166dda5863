/* Tells by its name whether a function, which may be only inlined, is a gc program's own. */
#pragma once

#include "utils/program/binary.h"

struct own_names;

struct own_names *own_names_create(struct binary *binary);
void own_names_free(struct own_names *own);
bool is_own_name(const struct own_names *own, const char *name);
