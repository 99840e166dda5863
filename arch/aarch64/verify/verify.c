/*
 * A patch is a whole instruction, so no jump can land inside one. What is left to check is that it
 * replaces code, and none that has to stay where it is. This has its own reading of instructions.
 */
#include "utils/recording/patch/verify.h"

#include "utils/base/map.h"
#include "utils/base/sorted.h"
#include "utils/program/go/frames.h"

#define WORD_SIZE 4

struct verifier {
	const struct finished_plan *plan;
	struct map patch_at; /* by each word's address: 1 + its patch */
	address_list exits;  /* sorted */
	uint8_t *objections;
};

static void object_to(struct verifier *verifier, uint64_t address, enum objection objection)
{
	uint64_t patch = map_get(&verifier->patch_at, ALIGN_DOWN(address, WORD_SIZE));

	if (patch && !verifier->objections)
		verifier->objections = xcalloc(verifier->plan->patch_count, 1);
	if (patch && !verifier->objections[patch - 1])
		verifier->objections[patch - 1] = objection;
}

static uint32_t read_word(const struct verifier *verifier, uint64_t address)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(verifier->plan->binary, address, &available);
	uint32_t word = 0;

	if (available >= sizeof(word))
		memcpy(&word, bytes, sizeof(word));
	return word;
}

static void take_patch(struct verifier *verifier, size_t index)
{
	/* By their numbers among the hints: paciasp, pacibsp, and the four kinds of bti. */
	const uint64_t landing_pads = 1ULL << 25 | 1ULL << 27 | 0x55ULL << 32;
	const struct code_patch *patch = &verifier->plan->patches[index];

	for (uint64_t address = patch->address; address < patch->address + patch->size;
	     address += WORD_SIZE) {
		uint32_t word = read_word(verifier, address);

		object_to(verifier, address, OBJECTION_OVERLAP);
		map_put(&verifier->patch_at, ALIGN_DOWN(address, WORD_SIZE), index + 1);
		if ((patch->address | patch->size) % WORD_SIZE)
			object_to(verifier, address, OBJECTION_SPLIT_INSTRUCTION);
		if (patch->is_padding && word)
			object_to(verifier, address, OBJECTION_DATA);
		/* Only a function that is made to return at once has its pad written anew. */
		if (patch->size == WORD_SIZE && (word & 0xfffff81f) == 0xd503201f &&
		    (landing_pads >> (word >> 5 & 63) & 1))
			object_to(verifier, address, OBJECTION_LANDING_PAD);
	}
}

static void check_literals(struct verifier *verifier, struct address_range code)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(verifier->plan->binary, code.start, &available);

	for (size_t at = 0; at + WORD_SIZE <= MIN(available, code.end - code.start);
	     at += WORD_SIZE) {
		/* By the top byte: ldr of w, s, x, d and q, and ldrsw. */
		uint8_t top = bytes[at + 3];

		if ((top & 0x3b) != 0x18 || top >= 0xc0)
			continue;

		uint64_t size = top == 0x98 ? WORD_SIZE : (uint64_t)WORD_SIZE << (top >> 6);
		uint64_t literal =
			code.start + at +
			(uint64_t)((int32_t)(read_word(verifier, code.start + at) << 8) >> 13) *
				WORD_SIZE;

		for (uint64_t done = 0; done < size; done += WORD_SIZE)
			object_to(verifier, literal + done, OBJECTION_DATA);
	}
}

static bool has_exit_within(const struct verifier *verifier, struct address_range run)
{
	uint64_t second = run.start + WORD_SIZE;
	size_t next = lower_bound(&second, verifier->exits.items, verifier->exits.count,
				  sizeof(second), compare_first_words);

	return next < verifier->exits.count && verifier->exits.items[next] < run.end;
}

/* A run may be patched at its start only, and then no trampoline may lead back into it. */
static void check_restarts(struct verifier *verifier, const struct code_function *function)
{
	address_ranges runs = { 0 };

	go_restartable_runs(verifier->plan->binary, function->address, &runs);
	vector_for_each(run, &runs) {
		for (uint64_t address = run->start + WORD_SIZE; address < run->end;
		     address += WORD_SIZE)
			object_to(verifier, address, OBJECTION_RESTART);
		if (has_exit_within(verifier, *run))
			object_to(verifier, run->start, OBJECTION_RESTART);
	}
	vector_free(&runs);
}

static void check_functions(struct verifier *verifier)
{
	const struct finished_plan *plan = verifier->plan;
	const struct code_function *checked = NULL;

	for (const struct code_patch *patch = plan->patches;
	     patch < plan->patches + plan->patch_count; patch++) {
		if (patch->is_padding ||
		    (checked && patch->address - checked->address < checked->size))
			continue;
		checked = binary_function_at(plan->binary, patch->address);
		if (!checked)
			continue;
		check_literals(verifier,
			       (struct address_range){ checked->address,
						       checked->address + checked->size });
		check_restarts(verifier, checked);
	}
}

uint8_t *verify_plan(const struct finished_plan *plan)
{
	const struct binary_info *info = binary_info(plan->binary);
	struct verifier verifier = { .plan = plan };
	address_list relocated = { 0 };

	for (size_t i = 0; i < plan->patch_count; i++)
		take_patch(&verifier, i);
	vector_for_each(exit, plan->exits)
		vector_push(&verifier.exits, *exit);
	vector_sort(&verifier.exits, compare_first_words);
	check_functions(&verifier);
	if (info->relocates_code)
		binary_relocated_words(
			plan->binary, (struct address_range){ info->start, info->end }, &relocated);
	vector_for_each(word, &relocated) {
		object_to(&verifier, *word, OBJECTION_RELOCATED);
		object_to(&verifier, *word + WORD_SIZE, OBJECTION_RELOCATED);
	}
	map_free(&verifier.patch_at);
	vector_free(&verifier.exits);
	vector_free(&relocated);
	return verifier.objections;
}
