/* Turns a trace's times into dates. */
#include "utils/show/export/wall_clock.h"

#include "utils/base/units.h"

bool wall_clock_offset(const struct trace *trace, uint64_t *offset)
{
	const char *fact = trace_fact(trace, CLOCK_OFFSET_FACT);

	return fact && parse_count(fact, offset);
}
