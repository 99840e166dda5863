/* Prints where errors began, and what became of them. */
#pragma once

#include "utils/show/analysis/origins.h"
#include "utils/show/text/view.h"

bool errors_print(struct view *view, bool as_json, struct error *error);

/* Parts of that, for another view. */
void errors_print_origin(struct view *view, const struct origins *origins,
			 const struct origin *origin);
void errors_note_doubts(struct view *view, const struct origins *origins);
const char *origin_kind_word(enum origin_kind kind);
