/* Types of Go's library that read better as Go prints them than field by field. */
#pragma once

#include "utils/trace/values/format.h"

/* Adds a time.Duration or a time.Time. False, and adds nothing, for any other value. */
bool spell_go_time(struct buffer *text, struct value value);
void spell_go_duration(struct buffer *text, int64_t duration);

/* Of a time.Time, since 1970. */
bool go_time_nanoseconds(struct value time, __int128 *nanoseconds);

/*
 * Adds the message of a standard error, unquoted. False, and adds nothing, for any other value.
 * Programs get fewer kinds of error so than people do, for their spellings must not change.
 */
bool go_error_message(struct value held, bool is_for_people, struct buffer *text, bool *is_cut);

/* Adds a struct's summary. False, and adds nothing, if it has none or lacks what that needs. */
bool go_summary_add(struct formatter *formatter, struct value value);

/* ---- For the table of summaries. Each may leave a part of its text if it fails. ---- */

bool summarise_context(struct formatter *formatter, struct value context);
bool summarise_request(struct formatter *formatter, struct value request);
bool summarise_response(struct formatter *formatter, struct value response);
bool summarise_url(struct formatter *formatter, struct value url);
bool summarise_address(struct formatter *formatter, struct value address);
bool summarise_ip(struct formatter *formatter, struct value ip);
bool summarise_socket(struct formatter *formatter, struct value socket);

/* As the String method of a net.Addr, which may be in an interface. */
bool go_address_text(struct value address, struct buffer *text);

/* Goes along fields, as "URL.Path", through all pointers and interfaces that were recorded. */
bool go_field(struct value value, const char *path, struct value *field);
bool go_text_field(struct value value, const char *path, struct value_text *text);

/* Of an integer, or of a struct of package atomic. */
bool go_integer_field(struct value value, const char *path, int64_t *number);
