/* Counts errors by their origin, their message and their route. */
#include "utils/show/analysis/origins.h"

#include <ctype.h>
#include <xxhash.h>

enum {
	MAX_TALLIES = 32,
	MAX_TURNS = 12, /* before a route's last */
};

void origins_start(struct origins *origins)
{
	*origins = (struct origins){ 0 };
	vector_push(&origins->turns, (struct turn){ 0 });
}

uint32_t origins_turn(struct origins *origins, uint32_t before, enum turn_kind kind,
		      uint32_t function)
{
	const struct turn *last = &origins->turns.items[before];
	struct turn turn = { before, last->depth + 1, kind, function };
	uint64_t key = (uint64_t)before << 32 | function << 3 | kind;

	/* Recursion makes the same turn again and again. */
	if ((before && last->kind == kind && last->function == function) ||
	    (turn.depth > MAX_TURNS && kind < TURN_RECOVERED))
		return before;
	if (!map_get(&origins->turns_by_key, key)) {
		map_put(&origins->turns_by_key, key, origins->turns.count);
		vector_push(&origins->turns, turn);
	}
	return (uint32_t)map_get(&origins->turns_by_key, key);
}

/* Words with a digit in them are mostly ids, so messages that differ only there are alike. */
static uint64_t shape_of(const char *message)
{
	uint64_t shape = 0;

	while (*message) {
		size_t length = 0;
		bool has_digit = false;

		for (; isalnum((unsigned char)message[length]); length++)
			has_digit |= isdigit((unsigned char)message[length]);
		length += !length;
		shape = XXH3_64bits_withSeed(message, has_digit ? 0 : length, shape);
		message += length;
	}
	return shape;
}

static void count_in(tally_list *tallies, uint64_t key, const char *example)
{
	vector_for_each(tally, tallies) {
		if (tally->key != key)
			continue;
		tally->count++;
		tally->varies |= strcmp(tally->example, example) != 0;
		return;
	}
	if (tallies->count < MAX_TALLIES)
		vector_push(tallies, (struct tally){ key, 1, xstrdup(example), false });
}

void origins_count(struct origins *origins, const struct origin *like, const char *message,
		   uint32_t route)
{
	const uint32_t parts[] = { like->kind, like->source.function, like->source.caller,
				   like->cause.function, like->cause.caller };
	uint64_t key = XXH3_64bits(parts, sizeof(parts));

	if (!map_get(&origins->by_key, key)) {
		vector_push(&origins->items,
			    (struct origin){ like->kind, like->source, like->cause,
					     .first_flow = like->first_flow, .time = like->time,
					     .task = like->task });
		map_put(&origins->by_key, key, origins->items.count);
	}

	struct origin *origin = &origins->items.items[map_get(&origins->by_key, key) - 1];

	origin->count++;
	count_in(&origin->messages, shape_of(message), message);
	count_in(&origin->routes, route, "");
}

static int compare_origins(const void *left, const void *right)
{
	const struct origin *a = left, *b = right;

	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->count != b->count ? COMPARE(b->count, a->count)
				    : COMPARE(a->first_flow, b->first_flow);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->key, b->key);
}

void origins_sort(struct origins *origins)
{
	vector_sort(&origins->items, compare_origins);
	vector_for_each(origin, &origins->items) {
		vector_sort(&origin->messages, compare_tallies);
		vector_sort(&origin->routes, compare_tallies);
	}
}

static void free_tallies(tally_list *tallies)
{
	vector_for_each(tally, tallies)
		free(tally->example);
	vector_free(tallies);
}

void origins_free(struct origins *origins)
{
	vector_for_each(origin, &origins->items) {
		free_tallies(&origin->messages);
		free_tallies(&origin->routes);
	}
	vector_free(&origins->items);
	vector_free(&origins->turns);
	map_free(&origins->by_key);
	map_free(&origins->turns_by_key);
}
