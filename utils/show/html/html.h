/* Makes one web page of a trace, which needs nothing else to be viewed. */
#pragma once

#include "utils/show/text/view.h"

struct page_source {
	struct view *view;
	struct view *whole; /* the same trace without filters, since a cause may be anywhere */
	const char *filter; /* the options that leave something out of `view`, or "" */
	/* Adds notes to `view`, of what is known only once it has been read. */
	void (*add_notes)(void *context);
	void *context;
};

/* Adds the whole page. What it leaves out to stay small is said on it, and in the view's notes. */
bool html_build(const struct page_source *source, struct buffer *page, struct error *error);
