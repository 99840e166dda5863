/* A recording's id is made from its facts, so a trace of any version has one. */
#include "utils/show/export/provenance.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "utils/base/text.h"
#include "utils/show/export/wall_clock.h"

static void set_label(struct provenance *provenance, const char *key, size_t length,
		      const char *value)
{
	vector_for_each(label, &provenance->labels)
		if (strlen(label->key) == length && !strncmp(label->key, key, length)) {
			label->value = value;
			return;
		}
	vector_push(&provenance->labels,
		    (struct label){ xasprintf("%.*s", (int)length, key), value });
}

bool provenance_read(struct provenance *provenance, const struct view *view,
		     const text_list *labels, struct error *error)
{
	const struct trace *trace = view->trace;
	const char *host = trace_fact(trace, "hostname");
	size_t count = 0;
	const struct trace_fact *facts = trace_facts(trace, &count);

	*provenance = (struct provenance){ .host = host ? host : "" };
	if (!wall_clock_offset(trace, &provenance->clock_offset))
		return fail(error,
			    "%s has no wall-clock time; export it without --origin and --label",
			    view->directory);

	const uint64_t identity[] = { provenance->clock_offset, trace_summary(trace)->start,
				      trace_process(trace, 1)->pid,
				      XXH3_64bits(provenance->host, strlen(provenance->host)) };

	snprintf(provenance->recording, sizeof(provenance->recording), "%016" PRIx64,
		 (uint64_t)XXH3_64bits(identity, sizeof(identity)));
	for (size_t i = 0; i < count; i++)
		if (starts_with(facts[i].key, LABEL_FACT))
			set_label(provenance, facts[i].key + strlen(LABEL_FACT),
				  strlen(facts[i].key) - strlen(LABEL_FACT), facts[i].value);
	vector_for_each(label, labels)
		set_label(provenance, *label, strcspn(*label, "="), strchr(*label, '=') + 1);
	return true;
}

void provenance_free(struct provenance *provenance)
{
	vector_for_each(label, &provenance->labels)
		free(label->key);
	vector_free(&provenance->labels);
}
