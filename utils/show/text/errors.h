/* Prints where errors began, and what became of them. */
#pragma once

#include "utils/show/text/view.h"

bool errors_print(struct view *view, bool as_json, struct error *error);
