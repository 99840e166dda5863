/*
 * Keeps two words from a call's entry until its return. The goroutine may change threads in
 * between, so all share one table. It has no lock: a slot that is torn fails its check.
 */
#include "libmcount/kept.h"

#include "libmcount/agent.h"

/* gc moves stacks, so an address in one is kept as its distance from the top, under this bit. */
#define IN_STACK ((uint64_t)1 << 63)

struct call_place {
	uint64_t key;
	uint64_t low, high; /* of a stack that may move; else 0 */
	volatile struct kept_words *slot;
};

static uint64_t mixed(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static struct call_place place_of(const struct registers *registers, uint32_t tag)
{
	uint64_t g = current_g();
	struct call_place place = { 0 };

	if (g && agent.settings.scheduler == RUNTIME_GC) {
		place.low = field_of(g, agent.settings.go.g_stack_low);
		place.high = field_of(g, agent.settings.go.g_stack_high);
	}
	place.key = mixed(mixed(mixed(1, tag), goid_of(g)), stack_pointer(registers) - place.high);
	/* gc's own stacks all have the id 0, and their keys leave out where they lie. */
	if ((goid_of(g) || !place.high) && agent_threads())
		place.slot = &agent_threads()->kept[place.key % KEPT_SLOTS];
	return place;
}

void keep_words(const struct registers *registers, uint32_t tag, const uint64_t words[2])
{
	struct call_place place = place_of(registers, tag);

	if (!place.slot)
		return;
	for (int i = 0; i < 2; i++) {
		bool is_in_stack = words[i] >= place.low && words[i] < place.high;
		uint64_t word = is_in_stack ? IN_STACK | (place.high - words[i]) : words[i];

		place.slot->words[i] = word;
		place.key = mixed(place.key, word);
	}
	place.slot->check = place.key;
}

void recall_words(const struct registers *registers, uint32_t tag, uint64_t words[2])
{
	struct call_place place = place_of(registers, tag);

	for (int i = 0; place.slot && i < 2; i++) {
		uint64_t word = place.slot->words[i];

		words[i] = word & IN_STACK ? place.high - (word & ~IN_STACK) : word;
		place.key = mixed(place.key, word);
	}
	if (!place.slot || place.slot->check != place.key)
		words[0] = words[1] = 0;
}
