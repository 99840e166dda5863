/* Types of Go's library that read better as Go prints them than field by field. */
#pragma once

#include "utils/trace/values/value.h"

/* Adds a time.Duration or a time.Time. False, and adds nothing, for any other value. */
bool spell_go_time(struct buffer *text, struct value value);

/* Adds the message of a standard error, unquoted. False, and adds nothing, for any other value. */
bool go_error_message(struct value held, struct buffer *text, bool *is_cut);
