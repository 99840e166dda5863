/* When the ring of --ring is saved. */
#pragma once

#include "utils/recording/calls/builder.h"
#include "utils/recording/recorder/recording.h"

struct snapshots {
	time_limit_list limits;	  /* of --snapshot-on */
	const char *wanted_after; /* the incident that waits for one, or NULL */
	uint64_t next_allowed;
	unsigned count, automatic_count;
};

bool snapshots_parse(struct snapshots *snapshots, const struct record_options *options,
		     struct error *error);
void snapshots_free(struct snapshots *snapshots);
void snapshots_save(struct snapshots *snapshots, const struct recording *recording,
		    struct call_builder *builder, const char *reason);

/* Saves one if there has been an incident, unless the last was saved too recently. */
void snapshots_save_when_due(struct snapshots *snapshots, const struct recording *recording,
			     struct call_builder *builder, uint64_t now);
