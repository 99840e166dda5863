/* Keeps track of a function's windows, so that a choice can be taken back. */
#include "utils/recording/patch/windows.h"

void windows_reset(struct windows *windows, const struct body *body)
{
	windows->body = body;
	vector_reserve(&windows->start_of, body->code.count);
	memset(windows->start_of.items, 0xff, body->code.count * sizeof(uint32_t));
	windows->start_of.count = body->code.count;
	windows->islands.count = windows->changes.count = 0;
}

void windows_free(struct windows *windows)
{
	vector_free(&windows->start_of);
	vector_free(&windows->islands);
	vector_free(&windows->changes);
	vector_free(&windows->spare);
}

struct windows_mark windows_mark(const struct windows *windows)
{
	return (struct windows_mark){ windows->changes.count, windows->islands.count };
}

void windows_roll_back(struct windows *windows, struct windows_mark mark)
{
	while (windows->changes.count > mark.changes) {
		struct window_change change = windows->changes.items[--windows->changes.count];

		windows->start_of.items[change.instruction] = change.earlier_start;
	}
	windows->islands.count = mark.islands;
}

void windows_assign(struct windows *windows, uint32_t instruction, uint32_t start)
{
	vector_push(&windows->changes,
		    (struct window_change){ instruction, windows->start_of.items[instruction] });
	windows->start_of.items[instruction] = start;
}
