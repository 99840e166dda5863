/* Browses a trace on the terminal. */
#pragma once

#include "utils/show/text/report.h"

enum tui_outcome {
	TUI_FAILED,
	TUI_ENDED,
	TUI_ABANDONED, /* threads still read the views, so the process must exit as it is */
};

/* Takes two views of one trace, since two threads read it. */
enum tui_outcome tui_run(struct view *view, struct view *replay_view,
			 const struct report_options *report, struct error *error);
