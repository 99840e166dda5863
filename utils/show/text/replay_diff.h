/* Prints the places where two runs part. */
#pragma once

#include "utils/show/text/view.h"

void replay_print_difference(struct view *base, struct view *other);

/* Between a run of the test that passed and one that failed. */
bool replay_print_test_difference(struct view *view, const char *test, struct error *error);
