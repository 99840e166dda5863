/* The recorder's part in tracing only some calls of the -F functions: it judges, counts and tells.
 */
#pragma once

#include "utils/recording/recorder/recording.h"
#include "utils/trace/values/decoder.h"

struct sampling {
	const struct condition *condition; /* or NULL */
	struct call_observer observer;	   /* learns how to read values */
	struct map attachments;
	struct value_decoder *decoder;
	uint64_t chosen, undecided;
	bool is_on, is_said;
};

/* Before the builder is made. Returns the observer that it is to have. */
const struct call_observer *sampling_start(struct sampling *sampling, struct recording *recording);

/* Has every view say that the trace is a sample, if it is one by now, and states the counts. */
void sampling_describe(struct sampling *sampling, struct recording *recording,
		       uint64_t passed_over);
void sampling_finish(struct sampling *sampling, struct recording *recording, uint64_t passed_over);
void sampling_free(struct sampling *sampling);
