/* Shows calls while their program runs: a line for each, or histograms at intervals. */
#pragma once

#include "utils/show/text/output.h"
#include "utils/trace/filter/filter.h"
#include "utils/trace/model/observer.h"

enum live_form {
	LIVE_LINES,
	LIVE_JSON,
	LIVE_HISTOGRAMS,
};

struct live_view_options {
	enum live_form form;
	uint64_t interval;	       /* between histograms; 0 for one at the end */
	struct filter_options filters; /* only -t and --where count */
	bool no_values, arg_names, full;
};

struct live_view;

/* Refuses a malformed time or condition. `say` takes notes for standard error. */
struct live_view *live_view_create(const struct live_view_options *options, struct output *out,
				   void (*say)(const char *format, ...), struct error *error);

/* It asks to stop once the output's reader has left. */
struct call_observer live_view_observer(struct live_view *view);

/* Prints what is still due. Fails if --where names a value that no function called had. */
bool live_view_finish(struct live_view *view, struct error *error);

void live_view_free(struct live_view *view);
