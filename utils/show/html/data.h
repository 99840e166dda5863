/* Writes the page's data as JSON that is safe inside a <script> element. */
#pragma once

#include "utils/show/html/contents.h"

/* Returns whether the limits left anything out, which the data then says. */
bool page_data_write(const struct page_contents *contents, const struct page_limits *limits,
		     struct buffer *json);
