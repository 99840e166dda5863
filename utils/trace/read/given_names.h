/* Gives the functions of a stripped file the names that --with-syms has for them. */
#pragma once

#include "utils/trace/read/descriptions.h"

void descriptions_take_given_names(struct descriptions *all);
