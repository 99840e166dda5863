/* Spells one value as it would stand in the source. */
#pragma once

#include "utils/trace/values/value.h"

void format_value(struct buffer *text, struct value value);
