/*
 * Reads the file's code from front to back, without asking how control flows, and holds every
 * address that it meets against the patches.
 */
#include "utils/recording/patch/verify.h"

#include "utils/base/bitmap.h"
#include "utils/base/map.h"
#include "utils/base/sorted.h"
#include "verify/measure.h"

#define MAX_BASES 4

struct claim {
	uint64_t address;
	enum objection objection;
};

/* Data that a function with an indirect jump names. Its entries may count from `base`. */
struct table {
	uint64_t address, base;
};

struct verifier {
	const struct finished_plan *plan;
	const struct binary_info *info;
	struct bitmap patched,
		closed;		     /* the latter without the bytes at which a patch is entered */
	struct bitmap starts;	     /* of instructions */
	VECTOR(struct claim) claims; /* patched bytes that something else has a use for */
	VECTOR(struct table) tables;
	address_list possible; /* closed bytes that matter only if an instruction starts there */
	address_list named, outside; /* by the code that was read last; the latter by its jumps */
	uint8_t *objections;
};

static void object(struct verifier *verifier, size_t patch, enum objection objection)
{
	if (!verifier->objections)
		verifier->objections = xcalloc(verifier->plan->patch_count, 1);
	if (!verifier->objections[patch])
		verifier->objections[patch] = objection;
}

static void claim(struct verifier *verifier, uint64_t address, enum objection objection)
{
	if (bitmap_get(&verifier->closed, address))
		vector_push(&verifier->claims, (struct claim){ address, objection });
}

static void mark_patches(struct verifier *verifier)
{
	const struct finished_plan *plan = verifier->plan;

	for (const struct code_patch *patch = plan->patches;
	     patch < plan->patches + plan->patch_count; patch++) {
		uint64_t end = patch->address + patch->size;

		for (uint64_t twice = patch->address;
		     (twice = bitmap_next(&verifier->patched, twice, end)) < end; twice++)
			vector_push(&verifier->claims, (struct claim){ twice, OBJECTION_OVERLAP });
		bitmap_set_range(&verifier->patched, patch->address, end);
		bitmap_set_range(&verifier->closed, patch->address + !patch->is_padding, end);
	}
}

static void note_named(struct verifier *verifier, uint64_t address, bool may_be_label)
{
	if (address - verifier->info->start >= verifier->info->end - verifier->info->start)
		return;
	vector_push(&verifier->named, address);
	if (may_be_label && bitmap_get(&verifier->closed, address))
		vector_push(&verifier->possible, address);
}

static void note_tables(struct verifier *verifier, struct address_range code)
{
	uint64_t bases[MAX_BASES];
	size_t count = 0;

	vector_for_each(label, &verifier->named)
		if (*label > code.start && *label < code.end && count < MAX_BASES)
			bases[count++] = *label;
	vector_for_each(address, &verifier->named) {
		vector_push(&verifier->tables, (struct table){ *address, *address });
		for (size_t i = 0; i < count; i++)
			vector_push(&verifier->tables, (struct table){ *address, bases[i] });
	}
}

/* The large model adds one number to an instruction's own address, and the others to that sum. */
struct large_model {
	uint64_t anchor, base;
};

static void note_number(struct verifier *verifier, struct measured instruction,
			struct large_model *model)
{
	const size_t size_of_movabs = 10;

	if (instruction.size == size_of_movabs && model->base)
		note_named(verifier, model->base + instruction.number, true);
	else if (instruction.size == size_of_movabs && model->anchor)
		model->base = model->anchor + instruction.number;
	if (!verifier->info->position_independent)
		note_named(verifier, instruction.number, verifier->plan->reads_whole_file);
}

static void read_code(struct verifier *verifier, struct address_range code)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(verifier->plan->binary, code.start, &available);
	uint64_t last = code.start + available;
	struct large_model model = { 0 };
	bool jumps_indirectly = false;

	verifier->named.count = verifier->outside.count = 0;
	for (uint64_t address = code.start, next; address < MIN(code.end, last); address = next) {
		struct measured instruction =
			measure_instruction(bytes + (address - code.start), last - address);

		next = address + MAX(instruction.size, 1);
		bitmap_set(&verifier->starts, address);
		jumps_indirectly |= instruction.is_indirect_jump;
		if (!instruction.mention)
			continue;

		uint64_t target = next + instruction.number;

		if (instruction.mention == MENTIONS_NUMBER) {
			note_number(verifier, instruction, &model);
		} else if (instruction.mention == MENTIONS_NEARBY && target == address) {
			model.anchor = address;
		} else if (instruction.mention == MENTIONS_NEARBY) {
			note_named(verifier, target, true);
		} else {
			/* A branch that is patched over is among the plan's exits. */
			if (!bitmap_get(&verifier->patched, address))
				claim(verifier, target, OBJECTION_BRANCH);
			if (instruction.mention == MENTIONS_JUMP &&
			    (target < code.start || target >= code.end))
				vector_push(&verifier->outside, target);
		}
	}
	bitmap_set(&verifier->starts, code.end);
	if (jumps_indirectly)
		note_tables(verifier, code);
}

static void read_landing_pads(struct verifier *verifier, const struct code_function *function)
{
	verifier->named.count = 0;
	binary_landing_sites(verifier->plan->binary, function, &verifier->named);
	vector_for_each(pad, &verifier->named)
		claim(verifier, *pad, OBJECTION_LANDING_PAD);
}

static void read_function(struct verifier *verifier, const struct code_function *function)
{
	read_code(verifier,
		  (struct address_range){ function->address, function->address + function->size });
	read_landing_pads(verifier, function);
}

static void read_whole_file(struct verifier *verifier, const address_ranges *sections)
{
	struct binary *binary = verifier->plan->binary;
	struct address_range closed = { verifier->closed.start,
					verifier->closed.start + verifier->closed.size };
	size_t count = 0, next = 0;
	const struct code_function *functions = binary_functions(binary, &count);

	vector_for_each(section, sections) {
		uint64_t done = section->start;

		for (; next < count && functions[next].address < section->end; next++) {
			if (done < functions[next].address)
				read_code(verifier,
					  (struct address_range){ done, functions[next].address });
			read_function(verifier, &functions[next]);
			claim(verifier, functions[next].address, OBJECTION_ADDRESS);
			done = MAX(done, functions[next].address + functions[next].size);
		}
		if (done < section->end)
			read_code(verifier, (struct address_range){ done, section->end });
	}
	binary_held_addresses(binary, closed, &verifier->possible);
	binary_exported_addresses(binary, closed, &verifier->possible);
}

/* A part that was split off a function jumps back into it. Go has no such parts. */
static void read_parts(struct verifier *verifier, struct map *seen)
{
	address_list targets = verifier->outside;

	verifier->outside = (address_list){ 0 };
	vector_for_each(target, &targets) {
		const struct code_function *part =
			binary_function_at(verifier->plan->binary, *target);

		if (part && !map_get(seen, part->address)) {
			map_put(seen, part->address, true);
			read_function(verifier, part);
		}
	}
	vector_free(&targets);
}

static void read_patched_functions(struct verifier *verifier)
{
	const struct finished_plan *plan = verifier->plan;
	const struct code_function *function = NULL;
	struct code_function sizeless = { 0 };
	struct map seen = { 0 };

	for (const struct code_patch *patch = plan->patches;
	     patch < plan->patches + plan->patch_count; patch++) {
		if (!function || patch->address - function->address >= function->size) {
			const struct code_function *next =
				binary_function_at(plan->binary, patch->address);
			struct code_function other =
				next ? *next
				     : binary_sizeless_function_at(plan->binary, patch->address);

			if (!next && other.size) {
				sizeless = other;
				next = &sizeless;
			}
			function = next ? next : function;
			if (next)
				read_function(verifier, next);
			if (next && verifier->info->runtime != RUNTIME_GC)
				read_parts(verifier, &seen);
		}

		/* A patch may reach into the padding that follows. */
		uint64_t end = function ? function->address + function->size : UINT64_MAX;
		const uint64_t longest_padding = 64;

		if (patch->address + patch->size > end && patch->address < end + longest_padding)
			read_code(verifier,
				  (struct address_range){ end, patch->address + patch->size });
	}
	map_free(&seen);
}

/* Up to the next table, or to the first entry that leads to no instruction. A `base` may be 0. */
static void read_entries(struct verifier *verifier, struct table table, uint64_t end, size_t size)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(verifier->plan->binary, table.address, &available);

	for (size_t at = 0; at + size <= MIN(available, end - table.address); at += size) {
		uint64_t entry = 0;

		memcpy(&entry, bytes + at, size);
		if (size == sizeof(int32_t))
			entry = (uint64_t)(int64_t)(int32_t)entry;
		if (!table.base &&
		    !binary_pointer(verifier->plan->binary, table.address + at, &entry))
			return;
		if (!bitmap_get(&verifier->starts, table.base + entry))
			return;
		claim(verifier, table.base + entry, OBJECTION_TABLE);
	}
}

static void read_tables(struct verifier *verifier)
{
	size_t next = 0;

	vector_sort(&verifier->tables, compare_first_words);
	vector_for_each(table, &verifier->tables) {
		while (next < verifier->tables.count &&
		       verifier->tables.items[next].address <= table->address)
			next++;

		uint64_t end = next < verifier->tables.count ? verifier->tables.items[next].address
							     : UINT64_MAX;

		if (bitmap_get(&verifier->starts, table->address))
			continue;
		read_entries(verifier, *table, end, sizeof(int32_t));
		if (table->base != table->address)
			continue;
		read_entries(verifier, *table, end, sizeof(uint64_t));
		/* In the whole file, every pointer has been looked at. */
		if (!verifier->plan->reads_whole_file)
			read_entries(verifier, (struct table){ table->address, 0 }, end,
				     sizeof(uint64_t));
	}
}

static void read_relocated_code(struct verifier *verifier, struct address_range span)
{
	address_list words = { 0 };

	binary_relocated_words(verifier->plan->binary, span, &words);
	vector_for_each(word, &words)
		vector_push(&verifier->claims, (struct claim){ *word, OBJECTION_RELOCATED });
	vector_free(&words);
}

static void judge_patches(struct verifier *verifier)
{
	const struct finished_plan *plan = verifier->plan;
	size_t count = verifier->claims.count;

	vector_sort(&verifier->claims, compare_first_words);
	for (size_t i = 0; i < plan->patch_count; i++) {
		uint64_t start = plan->patches[i].address, end = start + plan->patches[i].size;
		size_t last = count ? last_at_or_below(verifier->claims.items, count,
						       sizeof(struct claim), end - 1)
				    : 0;

		if (last < count && verifier->claims.items[last].address >= start)
			object(verifier, i, verifier->claims.items[last].objection);
		/* A lone byte is a return, after which nothing runs. */
		if (!bitmap_get(&verifier->starts, start) ||
		    (end > start + 1 && !bitmap_get(&verifier->starts, end)))
			object(verifier, i, OBJECTION_SPLIT_INSTRUCTION);
	}
}

uint8_t *verify_plan(const struct finished_plan *plan)
{
	struct verifier verifier = { .plan = plan, .info = binary_info(plan->binary) };
	struct address_range span = { UINT64_MAX, 0 };
	address_ranges sections = { 0 };

	if (!plan->patch_count)
		return NULL;
	for (size_t i = 0; i < plan->patch_count; i++) {
		span.start = MIN(span.start, plan->patches[i].address);
		span.end = MAX(span.end, plan->patches[i].address + plan->patches[i].size);
	}
	binary_code_ranges(plan->binary, &sections);
	verifier.patched = bitmap_create(span.start, span.end);
	verifier.closed = bitmap_create(span.start, span.end);
	if (sections.count)
		verifier.starts =
			bitmap_create(sections.items[0].start, vector_last(&sections)->end + 1);
	mark_patches(&verifier);
	if (plan->reads_whole_file)
		read_whole_file(&verifier, &sections);
	else
		read_patched_functions(&verifier);
	read_tables(&verifier);
	vector_for_each(address, &verifier.possible)
		if (bitmap_get(&verifier.starts, *address))
			claim(&verifier, *address, OBJECTION_ADDRESS);
	vector_for_each(address, plan->exits)
		claim(&verifier, *address, OBJECTION_BRANCH);
	if (verifier.info->relocates_code)
		read_relocated_code(&verifier, span);
	judge_patches(&verifier);
	bitmap_free(&verifier.patched);
	bitmap_free(&verifier.closed);
	bitmap_free(&verifier.starts);
	vector_free(&verifier.claims);
	vector_free(&verifier.tables);
	vector_free(&verifier.possible);
	vector_free(&verifier.named);
	vector_free(&verifier.outside);
	vector_free(&sections);
	return verifier.objections;
}
