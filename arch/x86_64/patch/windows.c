/* Chooses windows by a small search that tries the least intrusive first, and backs out. */
#include "patch/windows.h"

#define MAX_REACH_BACK 6 /* instructions before the one to cover */
#define MAX_CANDIDATES 32
#define MAX_ATTEMPTS 400
#define SHORT_JUMP_REACH 127

/* What makes one window worse than another, in units of one moved byte. */
enum cost {
	COST_BRANCH_BEFORE_CALL = 12, /* upsets the return predictor when taken */
	COST_MOVED_SOURCE = 20,
	COST_PUSHED_CALL = 40, /* always upsets it */
	COST_FIXED_FAULT = 50,
	COST_ISLAND = 70,
	COST_CUT_LOOP = 100, /* two more jumps in each round */
	COST_BARE_FAULT = 300,
};

struct candidate {
	uint32_t start, end, cost;
};

static bool is_moved(const struct windows *windows, uint32_t instruction)
{
	return windows->start_of.items[instruction] != NONE;
}

uint32_t window_end(const struct windows *windows, uint32_t start)
{
	uint32_t end = start;

	while (end < windows->start_of.count && windows->start_of.items[end] == start)
		end++;
	return end;
}

uint32_t span_size(const struct body *body, uint32_t start, uint32_t end)
{
	const struct instruction *last = &body->code.items[end - 1];

	return (uint32_t)(last->address + last->shape.size - body->code.items[start].address);
}

bool span_has_island(const struct windows *windows, uint64_t address, uint32_t size)
{
	vector_for_each(island, &windows->islands)
		if (island->address < address + size && address < island->address + JUMP_SIZE)
			return true;
	return false;
}

static bool has_branch(const struct instruction *code, uint32_t start, uint32_t end)
{
	while (start < end && code[start].target == NONE)
		start++;
	return start < end;
}

/* The cost of making an instruction the inside of a window, or NONE if it cannot be. */
static uint32_t cost_of_inside(const struct windows *windows, uint32_t inside,
			       struct candidate window)
{
	const struct instruction *code = windows->body->code.items;
	uint32_t cost = 0;

	if (code[inside].marks & PINNED)
		return NONE;
	for (uint32_t source = code[inside].first_source; source != NONE;
	     source = code[source].next_source) {
		bool is_within = source >= window.start && source < window.end;

		if (code[source].marks & IMMOVABLE)
			return NONE;
		/* gc cannot preempt a loop that never leaves the trampolines. */
		if (windows->body->is_gc && source >= inside &&
		    has_branch(code, inside, window.end))
			return NONE;
		if (!is_within && !is_moved(windows, source))
			cost += COST_MOVED_SOURCE;
	}
	return cost;
}

/* Widens the candidate to whole windows, and prices it. */
static bool evaluate(const struct windows *windows, struct candidate *window)
{
	const struct body *body = windows->body;
	const struct instruction *code = body->code.items;

	if (is_moved(windows, window->start))
		window->start = windows->start_of.items[window->start];
	if (is_moved(windows, window->end - 1))
		window->end = window_end(windows, windows->start_of.items[window->end - 1]);

	uint32_t size = span_size(body, window->start, window->end);
	bool ends_in_call = is_call(&code[window->end - 1]);
	uint32_t end_marks = code[window->start].marks | code[window->end - 1].marks;

	window->cost = size + (size < JUMP_SIZE ? COST_ISLAND : 0);
	/* Elsewhere an island's host might move an instruction that can fault, which is worse. */
	if ((end_marks & IN_TIGHT_LOOP) && windows->fixes_faults)
		window->cost += COST_CUT_LOOP;
	if (ends_in_call && (size < JUMP_SIZE || size > MAX_INSTRUCTION_SIZE))
		window->cost += COST_PUSHED_CALL;
	for (uint32_t i = window->start; i < window->end; i++) {
		uint32_t inside = i == window->start ? 0 : cost_of_inside(windows, i, *window);

		if (inside == NONE || (code[i].marks & IMMOVABLE))
			return false;
		window->cost += inside;
		if (ends_in_call && code[i].shape.operation == OP_BRANCH)
			window->cost += COST_BRANCH_BEFORE_CALL;
		if (!may_fault(body, &code[i]))
			continue;
		/* An exception thrown from the fault would not find its handler. */
		if (!windows->fixes_faults && body->has_landing_pads)
			return false;
		window->cost += windows->fixes_faults ? COST_FIXED_FAULT : COST_BARE_FAULT;
	}
	return (code[window->start].marks & DEAD) ||
	       !span_has_island(windows, code[window->start].address, MIN(size, JUMP_SIZE));
}

/* The end of the shortest span from `start` that has `size` bytes and `member`, or NONE. */
static uint32_t end_for(const struct body *body, uint32_t start, uint32_t member, uint32_t size)
{
	for (uint32_t end = start + 1; end <= body->code.count; end++) {
		if (end > member && span_size(body, start, end) >= size)
			return end;
		if (end < body->code.count && (body->code.items[end].marks & PINNED))
			break;
	}
	return NONE;
}

struct candidates {
	struct candidate items[MAX_CANDIDATES];
	size_t count;
};

/* Keeps the cheapest, in order. */
static void consider(const struct windows *windows, struct candidates *list, uint32_t start,
		     uint32_t end)
{
	struct candidate window = { .start = start, .end = end };

	if (end == NONE || !evaluate(windows, &window))
		return;
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].start == window.start && list->items[i].end == window.end)
			return;
	if (list->count == MAX_CANDIDATES && list->items[MAX_CANDIDATES - 1].cost <= window.cost)
		return;

	size_t at = list->count < MAX_CANDIDATES ? list->count++ : MAX_CANDIDATES - 1;

	for (; at > 0 && list->items[at - 1].cost > window.cost; at--)
		list->items[at] = list->items[at - 1];
	list->items[at] = window;
}

static bool cover(struct windows *windows, uint32_t instruction);
static bool make_island(struct windows *windows, uint32_t owner);

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_ATTEMPTS
static bool open_window(struct windows *windows, struct candidate window)
{
	const struct instruction *code = windows->body->code.items;

	if (!windows->attempts_left)
		return false;
	windows->attempts_left--;
	for (uint32_t i = window.start; i < window.end; i++)
		windows_assign(windows, i, window.start);
	for (uint32_t i = window.start + 1; i < window.end; i++)
		for (uint32_t source = code[i].first_source; source != NONE;
		     source = code[source].next_source)
			if (!cover(windows, source))
				return false;

	/* Covering a source may have merged this window into a larger one. */
	uint32_t start = windows->start_of.items[window.start];

	return span_size(windows->body, start, window_end(windows, start)) >= JUMP_SIZE ||
	       make_island(windows, start);
}

static bool cover(struct windows *windows, uint32_t instruction)
{
	const struct body *body = windows->body;
	struct windows_mark mark = windows_mark(windows);
	struct candidates list;

	if (is_moved(windows, instruction))
		return true;
	list.count = 0;
	for (uint32_t start = instruction; start + MAX_REACH_BACK >= instruction; start--) {
		if (body->code.items[start].marks & DEAD)
			continue;
		consider(windows, &list, start, end_for(body, start, instruction, JUMP_SIZE));
		consider(windows, &list, start, end_for(body, start, instruction, SHORT_JUMP_SIZE));
		if (body->code.items[start].marks & PINNED)
			break;
		if (!start)
			break;
	}
	for (size_t i = 0; i < list.count; i++) {
		if (open_window(windows, list.items[i]))
			return true;
		windows_roll_back(windows, mark);
	}
	return false;
}

/* Takes five spare bytes of the window at `host`, if the owner's short jump reaches them. */
static bool take_spare_bytes(struct windows *windows, uint32_t host, uint32_t owner)
{
	const struct instruction *code = windows->body->code.items;
	uint64_t from = code[owner].address + SHORT_JUMP_SIZE;
	uint64_t end =
		code[host].address + span_size(windows->body, host, window_end(windows, host));
	uint64_t address = code[host].address + (code[host].marks & DEAD ? 0 : JUMP_SIZE);

	for (; address + JUMP_SIZE <= end; address++) {
		if (address + SHORT_JUMP_REACH < from || address > from + SHORT_JUMP_REACH ||
		    span_has_island(windows, address, JUMP_SIZE))
			continue;
		vector_push(&windows->islands, (struct island){ address, owner });
		return true;
	}
	return false;
}

static bool is_near(const struct instruction *a, const struct instruction *b)
{
	return (a->address > b->address ? a->address - b->address : b->address - a->address) <=
	       SHORT_JUMP_REACH + JUMP_SIZE;
}

/* The window at `start` that has room for one more island. */
static uint32_t end_for_host(const struct windows *windows, uint32_t start)
{
	const struct instruction *first = &windows->body->code.items[start];
	uint32_t size = first->marks & DEAD ? 0 : JUMP_SIZE;

	while (span_has_island(windows, first->address + size, JUMP_SIZE))
		size++;
	return end_for(windows->body, start, start, size + JUMP_SIZE);
}

static bool make_island(struct windows *windows, uint32_t owner)
{
	const struct instruction *code = windows->body->code.items;
	struct windows_mark mark = windows_mark(windows);
	struct candidates list;
	uint32_t first = owner;

	while (first && is_near(&code[first - 1], &code[owner]))
		first--;
	list.count = 0;
	for (uint32_t i = first; i < windows->start_of.count && is_near(&code[i], &code[owner]);
	     i++) {
		uint32_t end = is_moved(windows, i) && windows->start_of.items[i] != i
				       ? NONE
				       : end_for_host(windows, i);

		if (windows->start_of.items[i] == i &&
		    !is_call(&code[window_end(windows, i) - 1]) &&
		    take_spare_bytes(windows, i, owner))
			return true;
		consider(windows, &list, i, end);
	}
	/* A window that ends in a call hosts an island only by pushing its return address. */
	for (int may_end_in_call = 0; may_end_in_call < 2; may_end_in_call++) {
		for (size_t i = 0; i < list.count; i++) {
			struct candidate host = list.items[i];

			if (is_call(&code[host.end - 1]) != may_end_in_call)
				continue;
			if (open_window(windows, host) &&
			    (windows->start_of.items[owner] ==
				     windows->start_of.items[host.start] ||
			     take_spare_bytes(windows, windows->start_of.items[host.start], owner)))
				return true;
			windows_roll_back(windows, mark);
		}
	}
	return false;
}
// NOLINTEND(misc-no-recursion)

bool windows_cover(struct windows *windows, uint32_t instruction)
{
	windows->attempts_left = MAX_ATTEMPTS;
	return cover(windows, instruction);
}
