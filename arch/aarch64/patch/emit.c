/* Writes a function's trampolines, and the branches that lead to them. */
#include "patch/routine.h"
#include "patch/windows.h"
#include "utils/recording/patch/emitter.h"

/* In an instruction that goes through a register: that it sets the link register. */
#define LINKS (CODE_CALL_REGISTER ^ CODE_JUMP_TO_REGISTER)

static struct buffer *code_of(struct emitter *emitter)
{
	return &emitter->module.trampolines;
}

/* To the module's own code. From afar it goes through a veneer's register that is not `in_use`. */
static void emit_exit(struct emitter *emitter, uint64_t address, uint32_t in_use)
{
	unsigned spare = REGISTER_VENEER + (in_use >> REGISTER_VENEER & 1);

	vector_push(&emitter->exits, address);
	if (emitter->options->is_far) {
		put_constant(code_of(emitter), spare, emitter->options->bias + address);
		put(code_of(emitter), CODE_JUMP_TO_REGISTER | spare << 5);
		return;
	}
	vector_push(&emitter->outward, here(emitter));
	put_branch(code_of(emitter), CODE_JUMP, address);
}

static void emit_probes(struct emitter *emitter, uint32_t index, enum probe_moment moment)
{
	/* After a call that never returns comes code that only jumps reach, with all registers
	 * live. */
	bool keeps_all = moment == ON_RETURN_HERE &&
			 is_jumped_to(&emitter->windows->body->code.items[index]);

	while (has_probe(emitter, index, moment)) {
		const struct placed_probe *placed = &emitter->probes.items[emitter->next_probe++];
		uint32_t branch =
			put_probe(&emitter->routines, placed->probe, placed->routine, keeps_all);

		vector_push(&emitter->module.probe_calls,
			    (struct probe_call){ placed->probe.word, branch });
	}
}

/* The entry comes before any loop to it, so its trampoline is written already. */
static void emit_jump(struct emitter *emitter, const struct instruction *jump)
{
	if (emitter->probes_entry && loops_to_entry(emitter->windows->body, jump))
		put_branch(code_of(emitter), CODE_JUMP,
			   emitter->labels.items[jump->target].past_entry);
	else
		emit_exit(emitter, instruction_target(jump), 0);
}

/* What names an address by its distance gets the address itself. */
static void emit_copy(struct emitter *emitter, const struct instruction *instruction)
{
	/* By the top two bits of a literal's load: of a half, a word, and a half with its sign. */
	static const uint32_t loads[] = { 0xb9400000, 0xf9400000, 0xb9800000 };
	uint32_t word = word_in(instruction->bytes), to = first_register(word);

	if (is_adrp(word) || (instruction->shape.flags & PC_RELATIVE)) {
		put_constant(code_of(emitter), to,
			     emitter->options->bias + instruction_target(instruction));
		if (is_literal_load(word))
			put(code_of(emitter), loads[word >> 30] | to << 5 | to);
		return;
	}
	if (emitter->windows->fixes_faults && may_fault(emitter->windows->body, instruction))
		add_fixup(emitter, FIXUP_FAULT, here(emitter), instruction->address);
	if (!(instruction->marks & PROFILES))
		put(code_of(emitter), word);
}

/* The patch is a call too, which gives the callee its true return address. An entry's must not be.
 */
static bool is_entered_by_call(const struct emitter *emitter, uint32_t index)
{
	const struct body *body = emitter->windows->body;

	return is_call(&body->code.items[index]) && index != body->entry;
}

static void emit_call(struct emitter *emitter, uint32_t index, const struct instruction *call)
{
	if (!is_entered_by_call(emitter, index))
		put_constant(code_of(emitter), REGISTER_LINK,
			     emitter->options->bias + call->address + INSTRUCTION_SIZE);
	emit_probes(emitter, index, ON_CALL);
	if (call->shape.operation == OP_CALL)
		emit_exit(emitter, instruction_target(call), 0);
	else
		put(code_of(emitter), word_in(call->bytes) & ~LINKS);
}

static void emit_way_back(struct emitter *emitter, uint32_t end, uint32_t in_use)
{
	const struct instruction *last = &emitter->windows->body->code.items[end - 1];
	uint32_t start = here(emitter);

	emit_exit(emitter, last->address + INSTRUCTION_SIZE, in_use);
	note_moved_work(emitter, last, start);
	note_detour_end(emitter, end);
}

static void emit_copies(struct emitter *emitter, uint32_t start)
{
	const struct body *body = emitter->windows->body;
	uint32_t end = copies_end(body, start), written = 0;

	for (const struct instruction *moved = body->code.items + start;
	     moved < body->code.items + end; moved++) {
		uint32_t copy = here(emitter);

		emit_copy(emitter, moved);
		note_moved_work(emitter, moved, copy);
		written |= moved->shape.writes;
	}
	if (falls_through(&body->code.items[end - 1]))
		emit_way_back(emitter, end, written);
}

static void emit_trampoline(struct emitter *emitter, uint32_t index)
{
	const struct instruction *instruction = &emitter->windows->body->code.items[index];
	enum operation operation = instruction->shape.operation;
	struct labels *labels = &emitter->labels.items[index];

	labels->start = here(emitter);
	emit_probes(emitter, index, ON_RETURN_HERE);
	emit_probes(emitter, index, ON_ENTRY);
	labels->past_entry = here(emitter);
	if (operation == OP_BRANCH) {
		struct label is_taken = { 0 };

		put_branch_ahead(code_of(emitter), word_in(instruction->bytes), &is_taken);
		note_moved_work(emitter, instruction, labels->past_entry);
		emit_way_back(emitter, index + 1, 0);
		put_label(code_of(emitter), is_taken);
	}
	emit_probes(emitter, index, ON_EXECUTE);
	if (operation == OP_BRANCH || operation == OP_JUMP)
		emit_jump(emitter, instruction);
	else if (is_call(instruction))
		emit_call(emitter, index, instruction);
	else
		emit_copies(emitter, index);
}

/* Returns the offset of its bytes. */
static uint32_t patch_with(struct emitter *emitter, uint64_t address, const uint32_t *words,
			   uint32_t size)
{
	uint32_t offset = add_patch(emitter, address, size, 0);

	memcpy(emitter->module.patch_bytes.bytes + offset, words, size);
	return offset;
}

/* A signal may find a thread at any of its instructions, where Go's tables describe nothing. */
static void patch_island(struct emitter *emitter, uint64_t address, uint32_t trampoline)
{
	const uint32_t words[] = {
		page_at(ISLAND_REGISTER, (int64_t)(trampoline - ALIGN_DOWN(address, 0x1000))),
		0x91000000 | (trampoline & 0xfff) << 10 | ISLAND_REGISTER << 5 |
			ISLAND_REGISTER, /* add */
		CODE_JUMP_TO_REGISTER | ISLAND_REGISTER << 5,
	};

	vector_push(&emitter->inward, patch_with(emitter, address, words, sizeof(words)));
	vector_last(&emitter->module.patches)->is_padding = true;
	for (uint64_t at = 0; at < sizeof(words); at += INSTRUCTION_SIZE)
		add_fixup(emitter, FIXUP_ISLAND, address + at, trampoline);
}

static void patch_branch(struct emitter *emitter, uint32_t index, uint64_t target)
{
	uint64_t address = emitter->windows->body->code.items[index].address;
	uint32_t branch = with_distance(is_entered_by_call(emitter, index) ? CODE_CALL : CODE_JUMP,
					(int64_t)(target - address));
	uint32_t offset = patch_with(emitter, address, &branch, sizeof(branch));

	if (!emitter->options->is_far)
		vector_push(&emitter->inward, offset);
}

void emit_windows(struct emitter *emitter)
{
	struct windows *windows = emitter->windows;
	const struct body *body = windows->body;

	for (uint32_t i = 0; i < body->code.count; i++) {
		if (windows->start_of.items[i] == NONE) {
			if (body->code.items[i].marks & PROFILES)
				patch_with(emitter, body->code.items[i].address,
					   &(uint32_t){ CODE_NOP }, INSTRUCTION_SIZE);
			continue;
		}
		emit_trampoline(emitter, i);
		if (!windows->is_far)
			patch_branch(emitter, i, emitter->labels.items[i].start);
	}
	vector_for_each(island, &windows->islands) {
		patch_island(emitter, island->address, emitter->labels.items[island->owner].start);
		patch_branch(emitter, island->owner, island->address);
	}
	windows_commit(windows);
}

/* A landing pad stays one, but no longer signs the return address. */
void emit_return_at(struct emitter *emitter, uint64_t address)
{
	static const uint32_t words[] = { CODE_LANDING_PAD, CODE_RETURN };
	size_t available = 0;
	const uint8_t *first = binary_bytes(emitter->options->binary, address, &available);
	bool has_pad = available >= sizeof(words) && is_landing_pad(word_in(first));

	patch_with(emitter, address, words + !has_pad, sizeof(words[0]) * (1 + has_pad));
}

bool is_plain_return(const struct instruction *instruction)
{
	return word_in(instruction->bytes) == CODE_RETURN;
}

/* A distance counts modulo its reach, so one that did not fit before comes out right. */
static void shift_targets(struct buffer *code, const offset_list *offsets, int64_t shift)
{
	vector_for_each(at, offsets) {
		uint32_t word = word_in(code->bytes + *at);
		int64_t distance = (int64_t)relative_target(word, 0) + shift;

		word = is_adrp(word) ? page_at(first_register(word), distance)
				     : with_distance(word, distance);
		memcpy(code->bytes + *at, &word, sizeof(word));
	}
}

void shift_trampolines(struct emitter *emitter, int64_t shift)
{
	shift_targets(code_of(emitter), &emitter->outward, -shift);
	shift_targets(&emitter->module.patch_bytes, &emitter->inward, shift);
}
