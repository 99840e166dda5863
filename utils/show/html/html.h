/* Makes one web page of a trace, which needs nothing else to be viewed. */
#pragma once

#include "utils/show/text/view.h"

/* Adds the whole page. What it leaves out to stay small is said on it, and in the view's notes. */
bool html_build(struct view *view, struct buffer *page, struct error *error);
