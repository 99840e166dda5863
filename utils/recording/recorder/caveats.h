/* Says what was lost or left untraced, both to the user and in the trace. */
#pragma once

#include "utils/recording/calls/builder.h"
#include "utils/recording/recorder/recording.h"

/* Those that the planner has gained since the last time. */
void store_caveats(struct recording *recording, bool is_finished);

/* Adds what only the end of a recording shows. */
void note_losses(const struct recording *recording, const struct shortfalls *shortfalls,
		 uint64_t lost_switches);
