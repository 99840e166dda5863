/* The named values that formats with attributes give to a call or an event. */
#pragma once

#include "utils/show/text/view.h"

enum {
	MAX_DETAILS = 12
};

struct detail {
	const char *key;
	bool is_text;
	uint64_t value; /* a number, or where its text starts in details.texts */
};

/* All zeros is an empty list. */
struct details {
	struct detail items[MAX_DETAILS];
	size_t count;
	struct buffer texts;
};

static inline void details_clear(struct details *details)
{
	details->count = details->texts.size = 0;
}

void details_add_number(struct details *details, const char *key, uint64_t number);

/* Copies the text; adds nothing for NULL. */
void details_add_text(struct details *details, const char *key, const char *text);

/* Not yet escaped. */
static inline const char *detail_text(const struct details *details, const struct detail *detail)
{
	return (const char *)details->texts.bytes + detail->value;
}

/* Whether details_of_call() may find any: most calls have none. */
static inline bool call_has_details(const struct view *view, const struct call *call)
{
	return call->args.size || call->results.size || call->exit != EXIT_RETURN ||
	       call->origin != ORIGIN_ENTERED || view->srcline;
}

/* Each replaces what the list held. */
void details_of_call(struct details *details, struct view *view, const struct call *call);
void details_of_event(struct details *details, struct view *view, const struct task_event *event);

/* "go", "lost records", or the reason for a wait or a pause. Not yet escaped. */
const char *event_name(const struct view *view, const struct task_event *event);

const char *exit_word(enum call_exit how);
const char *origin_word(enum call_origin origin);
