/* Prints calls as nested text, with each goroutine and request under the call that began it. */
#pragma once

#include "utils/show/text/replay.h"

bool replay_print_tree(struct view *view, const struct replay_options *options,
		       struct error *error);
