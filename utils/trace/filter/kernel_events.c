/* The kernel's events that -E can ask for, under uftrace's names. */
#include "utils/trace/filter/kernel_events.h"

#include <fnmatch.h>
#include <regex.h>
#include <string.h>

const struct kernel_event_name kernel_event_names[] = {
	{ "linux:schedule", "a thread was off the processor; on by default", KERNEL_SWITCH },
	{ "linux:sched-in", "the same as linux:schedule", KERNEL_SWITCH },
	{ "linux:sched-out", "the same as linux:schedule", KERNEL_SWITCH },
	{ "linux:task-new", "a thread or process began", KERNEL_TASK_NEW },
	{ "linux:task-exit", "a thread or process ended", KERNEL_TASK_EXIT },
	{ "linux:task-name", "a thread got a new name", KERNEL_TASK_NAME },
	{ 0 },
};

const char *kernel_event_name(enum kernel_event event)
{
	const struct kernel_event_name *known = kernel_event_names;

	while (known->name && known->event != event)
		known++;
	return known->name;
}

/* Not a struct pattern, whose rules are those of functions' names. */
static bool name_matches(const char *text, enum pattern_syntax syntax, const char *name)
{
	regex_t expression;

	if (!strpbrk(text, ".?*+^$|()[]{}"))
		return !strcmp(text, name);
	if (syntax == PATTERN_GLOB)
		return fnmatch(text, name, 0) == 0;
	if (regcomp(&expression, text, REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool matches = regexec(&expression, name, 0, NULL, 0) == 0;

	regfree(&expression);
	return matches;
}

static bool add_events(const char *text, enum pattern_syntax syntax, uint8_t *events,
		       struct error *error)
{
	uint8_t found = 0;

	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		if (name_matches(text, syntax, known->name))
			found |= known->event;
	*events |= found;
	return found ||
	       fail(error,
		    "-E '%s' matches no event: tracer records neither the kernel's tracepoints nor "
		    "a program's SDT probes; see 'tracer --list-event'",
		    text);
}

bool kernel_events_parse(const text_list *texts, enum pattern_syntax syntax, uint8_t *events,
			 struct error *error)
{
	bool good = true;

	vector_for_each(text, texts) {
		char *copy = xstrdup(*text);

		for (char *rest = copy; good && rest;) {
			const char *item = strsep(&rest, ";");

			/* A list may end in its separator. */
			good = (!*item && item != copy) || add_events(item, syntax, events, error);
		}
		free(copy);
	}
	return good;
}
