/* What tracer's own probes cost in a recording, as its trace states it. */
#include "utils/trace/read/costs.h"

/* False, with `cost` as it was, if the trace does not state it. */
static bool read_cost(const struct descriptions *descriptions, uint32_t key, void *cost,
		      size_t size)
{
	struct bytes stated = descriptions_attachment(descriptions, ATTACHMENT_COST, key);

	return stated.size >= size && memcpy(cost, stated.data, size);
}

void costs_of_nothing(struct costs *costs, const struct descriptions *descriptions)
{
	*costs = (struct costs){ .by_function = xcalloc(descriptions->functions.count,
							sizeof(*costs->by_function)) };
}

void costs_read(struct costs *costs, const struct descriptions *descriptions)
{
	costs_of_nothing(costs, descriptions);
	costs->are_known = read_cost(descriptions, 0, &costs->usual, sizeof(costs->usual));
	for (uint32_t id = 1; costs->are_known && id < descriptions->functions.count; id++) {
		struct call_cost *cost = &costs->by_function[id];

		if (!read_cost(descriptions, id, cost, sizeof(*cost)))
			*cost = costs->usual.call;
		cost->excess_share = MIN(cost->excess_share, WHOLE_SHARE);
	}
}

void costs_free(struct costs *costs)
{
	free(costs->by_function);
}
