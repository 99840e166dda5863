/*
 * Writes a function's trampolines, and the patches that lead to them. Until emit_place(), the
 * trampolines are taken to lie at the module's address 0.
 */
#include "utils/recording/patch/emitter.h"

#include "patch/routine.h"
#include "patch/windows.h"

enum opcode {
	OPCODE_IGNORED_PREFIX = 0x2e,
	OPCODE_SHORT_BRANCH = 0x70,
	OPCODE_PUSH_FLAGS = 0x9c,
	OPCODE_POP_FLAGS = 0x9d,
	OPCODE_RETURN = 0xc3,
	OPCODE_BREAKPOINT = 0xcc,
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
};

#define EMIT(emitter, ...)                                                                         \
	buffer_add(&(emitter)->module.trampolines, (const uint8_t[]){ __VA_ARGS__ },               \
		   sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit_word(struct emitter *emitter, uint32_t word)
{
	buffer_add(&emitter->module.trampolines, &word, sizeof(word));
}

static void set_word(struct buffer *buffer, uint32_t at, uint32_t word)
{
	memcpy(buffer->bytes + at, &word, sizeof(word));
}

/* The end of a jump to the module's own code. */
static void emit_outward(struct emitter *emitter, uint64_t address)
{
	vector_push(&emitter->outward, here(emitter));
	vector_push(&emitter->exits, address);
	emit_word(emitter, (uint32_t)address - here(emitter) - 4);
}

static void emit_stack_shift(struct emitter *emitter, int8_t bytes)
{
	EMIT(emitter, 0x48, 0x8d, 0x64, 0x24, (uint8_t)bytes); /* lea rsp, which keeps the flags */
}

static void emit_probe(struct emitter *emitter, const struct placed_probe *placed)
{
	bool has_g_register =
		emitter->windows->body->keeps_g && !emitter->options->settings->stack_arguments;
	uint32_t call =
		put_probe(&emitter->routines, placed->probe, placed->routine, has_g_register);

	vector_push(&emitter->module.probe_calls, (struct probe_call){ placed->probe.word, call });
}

/*
 * The probe is to see the stack as the callee's ret did. A call destroys the flags, and in gc all
 * registers; but if it never returns, the code after it is reached only by jumps, with all live.
 */
static void emit_return_probe(struct emitter *emitter, const struct instruction *next,
			      const struct placed_probe *placed)
{
	struct buffer *code = &emitter->module.trampolines;
	unsigned last_kept = emitter->windows->body->is_gc ? GC_G : 0;

	if (!is_jumped_to(next)) {
		emit_stack_shift(emitter, -8);
		emit_probe(emitter, placed);
		emit_stack_shift(emitter, 8);
		return;
	}
	EMIT(emitter, OPCODE_PUSH_FLAGS);
	for (unsigned kept = GC_SITE; kept <= last_kept; kept++)
		put(code, DO_STORE, kept, in_memory(REGISTER_RSP, -16 - 8 * (int)(kept - GC_SITE)));
	emit_probe(emitter, placed);
	for (unsigned kept = GC_SITE; kept <= last_kept; kept++)
		put(code, DO_LOAD, kept, in_memory(REGISTER_RSP, -16 - 8 * (int)(kept - GC_SITE)));
	EMIT(emitter, OPCODE_POP_FLAGS);
}

static void emit_probes(struct emitter *emitter, uint32_t instruction, enum probe_moment moment)
{
	while (has_probe(emitter, instruction, moment)) {
		const struct placed_probe *probe = &emitter->probes.items[emitter->next_probe++];

		if (moment == ON_RETURN_HERE)
			emit_return_probe(emitter, &emitter->windows->body->code.items[instruction],
					  probe);
		else
			emit_probe(emitter, probe);
	}
}

static void emit_destination(struct emitter *emitter, const struct instruction *branch)
{
	uint32_t start =
		branch->target == NONE ? NONE : emitter->windows->start_of.items[branch->target];
	bool is_past_entry =
		emitter->probes_entry && loops_to_entry(emitter->windows->body, branch);

	if (!is_past_entry && (start == NONE || start == branch->target)) {
		emit_outward(emitter, instruction_target(branch));
		return;
	}
	vector_push(&emitter->references, (struct reference){ .at = here(emitter),
							      .instruction = branch->target,
							      .is_past_entry = is_past_entry });
	emit_word(emitter, 0);
}

static void emit_branch(struct emitter *emitter, uint32_t index, const struct instruction *branch)
{
	uint8_t condition = branch->bytes[branch->shape.operand_offset - 1] & 0x0f;

	if (!has_probe(emitter, index, ON_EXECUTE)) {
		EMIT(emitter, 0x0f, 0x80 | condition);
		emit_destination(emitter, branch);
		return;
	}
	EMIT(emitter, OPCODE_SHORT_BRANCH | (condition ^ 1), 0);

	uint32_t taken = here(emitter);

	emit_probes(emitter, index, ON_EXECUTE);
	EMIT(emitter, OPCODE_JUMP);
	emit_destination(emitter, branch);
	emitter->module.trampolines.bytes[taken - 1] = (uint8_t)(here(emitter) - taken);
}

static void emit_copy(struct emitter *emitter, const struct instruction *instruction)
{
	uint32_t start = here(emitter);

	buffer_add(&emitter->module.trampolines, instruction->bytes, instruction->shape.size);
	if (instruction->shape.flags & PC_RELATIVE) {
		uint32_t at = start + instruction->shape.operand_offset;

		set_word(&emitter->module.trampolines, at,
			 (uint32_t)instruction_target(instruction) - here(emitter));
		vector_push(&emitter->outward, at);
	}
	if (emitter->windows->fixes_faults && may_fault(emitter->windows->body, instruction))
		add_fixup(emitter, FIXUP_FAULT, start, instruction->address);
}

/* The callee gets the true return address, which unwinders, recover() and the collector read. */
static void emit_call(struct emitter *emitter, uint32_t index, const struct instruction *call,
		      bool is_pushed)
{
	if (!is_pushed) {
		EMIT(emitter, 0xff, 0x35); /* push [rip + ...] */
		emit_word(emitter, 0);
	}

	uint32_t pushed = here(emitter);

	emit_probes(emitter, index, ON_CALL);
	if (call->shape.operation == OP_CALL) {
		EMIT(emitter, OPCODE_JUMP);
		emit_outward(emitter, instruction_target(call));
	} else {
		uint32_t modrm = here(emitter) + call->shape.operand_offset - 1;

		emit_copy(emitter, call);
		emitter->module.trampolines.bytes[modrm] ^= 0x30; /* from call to jmp */
	}
	if (!is_pushed) {
		uint64_t return_address = emitter->options->bias + call->address + call->shape.size;

		set_word(&emitter->module.trampolines, pushed - 4, here(emitter) - pushed);
		buffer_add(&emitter->module.trampolines, &return_address, sizeof(return_address));
	}
}

static void emit_instruction(struct emitter *emitter, uint32_t index, bool is_pushed)
{
	const struct instruction *instruction = &emitter->windows->body->code.items[index];

	emitter->labels.items[index].start = here(emitter);
	emit_probes(emitter, index, ON_RETURN_HERE);
	emit_probes(emitter, index, ON_ENTRY);
	emitter->labels.items[index].past_entry = here(emitter);
	if (instruction->shape.operation == OP_BRANCH) {
		emit_branch(emitter, index, instruction);
		return;
	}
	emit_probes(emitter, index, ON_EXECUTE);
	if (is_call(instruction)) {
		emit_call(emitter, index, instruction, is_pushed);
	} else if (instruction->shape.operation == OP_JUMP) {
		EMIT(emitter, OPCODE_JUMP);
		emit_destination(emitter, instruction);
	} else if (!(instruction->marks & (DEAD | PROFILES)) &&
		   instruction->shape.operation != OP_NOP) {
		emit_copy(emitter, instruction);
	}
}

/*
 * A window that ends in a call becomes one long call instruction, so that the processor predicts
 * the callee's return. That pushes at once, over whatever the function keeps below the stack
 * pointer.
 */
static bool is_entered_by_call(const struct windows *windows, uint32_t start, uint32_t end)
{
	const struct instruction *code = windows->body->code.items;
	uint32_t size = span_size(windows->body, start, end);

	return is_call(&code[end - 1]) && size >= JUMP_SIZE && size <= MAX_INSTRUCTION_SIZE &&
	       !span_has_island(windows, code[start].address, size) &&
	       !windows->body->uses_red_zone;
}

/* Returns where the trampoline starts. */
static uint32_t emit_window(struct emitter *emitter, uint32_t start, uint32_t end)
{
	const struct instruction *code = emitter->windows->body->code.items;
	bool by_call = is_entered_by_call(emitter->windows, start, end);
	bool is_bare_call =
		by_call && end == start + 1 && !has_probe(emitter, start, ON_RETURN_HERE) &&
		!has_probe(emitter, start, ON_ENTRY) && !has_probe(emitter, start, ON_EXECUTE);
	uint32_t trampoline = here(emitter);

	if (by_call && !is_bare_call)
		emit_stack_shift(emitter, 8);
	for (uint32_t i = start; i < end; i++) {
		emit_instruction(emitter, i, is_bare_call);
		note_moved_work(emitter, &code[i], emitter->labels.items[i].past_entry);
		if (emitter->options->is_running && i > start && !(code[i].marks & DEAD))
			add_fixup(emitter, FIXUP_INSIDE, code[i].address,
				  emitter->labels.items[i].start);
	}
	if (falls_through(&code[end - 1]) && !is_call(&code[end - 1])) {
		EMIT(emitter, OPCODE_JUMP);
		emit_outward(emitter, code[end - 1].address + code[end - 1].shape.size);
		note_moved_work(emitter, &code[end - 1], here(emitter) - JUMP_SIZE);
		note_detour_end(emitter, end);
	}
	return trampoline;
}

static void patch_inward(struct emitter *emitter, uint32_t at, uint64_t address, uint8_t opcode,
			 uint32_t trampoline)
{
	emitter->module.patch_bytes.bytes[at] = opcode;
	set_word(&emitter->module.patch_bytes, at + 1, trampoline - (uint32_t)address - JUMP_SIZE);
	vector_push(&emitter->inward, at + 1);
}

/* A window's `start` label becomes its trampoline's start, since no branch refers to it. */
static void patch_window(struct emitter *emitter, uint32_t start, uint32_t end)
{
	const struct windows *windows = emitter->windows;
	const struct instruction *first = &windows->body->code.items[start];
	uint32_t size = span_size(windows->body, start, end);
	bool by_call = is_entered_by_call(windows, start, end);
	uint32_t offset = add_patch(emitter, first->address, size,
				    by_call ? OPCODE_IGNORED_PREFIX : OPCODE_BREAKPOINT);
	uint32_t trampoline = emitter->labels.items[start].start;
	uint8_t *bytes = emitter->module.patch_bytes.bytes + offset;

	vector_last(&emitter->module.patches)->is_padding = first->marks & DEAD ? 1 : 0;
	if (by_call)
		patch_inward(emitter, offset + size - JUMP_SIZE, first->address + size - JUMP_SIZE,
			     OPCODE_CALL, trampoline);
	else if (size >= JUMP_SIZE && !(first->marks & DEAD))
		patch_inward(emitter, offset, first->address, OPCODE_JUMP, trampoline);
	vector_for_each(island, &windows->islands) {
		uint32_t owner = island->owner;

		if (windows->start_of.items[owner] != owner ||
		    span_size(windows->body, owner, window_end(windows, owner)) >= JUMP_SIZE)
			continue;
		if (owner == start) {
			bytes[0] = OPCODE_SHORT_JUMP;
			bytes[1] = (uint8_t)(island->address - first->address - SHORT_JUMP_SIZE);
		} else if (island->address - first->address < size) {
			patch_inward(emitter, offset + (uint32_t)(island->address - first->address),
				     island->address, OPCODE_JUMP,
				     emitter->labels.items[owner].start);
			add_fixup(emitter, FIXUP_ISLAND, island->address,
				  emitter->labels.items[owner].start);
		}
	}
}

static void patch_nop(struct emitter *emitter, const struct instruction *call)
{
	static const uint8_t nop[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	uint32_t offset =
		add_patch(emitter, call->address, call->shape.size, OPCODE_IGNORED_PREFIX);

	memcpy(emitter->module.patch_bytes.bytes + offset + call->shape.size - sizeof(nop), nop,
	       sizeof(nop));
}

static void resolve_references(struct emitter *emitter)
{
	vector_for_each(reference, &emitter->references) {
		struct labels labels = emitter->labels.items[reference->instruction];
		uint32_t target = reference->is_past_entry ? labels.past_entry : labels.start;

		set_word(&emitter->module.trampolines, reference->at, target - reference->at - 4);
	}
	emitter->references.count = 0;
}

bool is_plain_return(const struct instruction *instruction)
{
	return instruction->bytes[0] == OPCODE_RETURN;
}

void emit_windows(struct emitter *emitter)
{
	const struct windows *windows = emitter->windows;
	const struct body *body = windows->body;

	for (uint32_t i = 0; i < body->code.count; i++)
		if (windows->start_of.items[i] == i) {
			uint32_t trampoline = emit_window(emitter, i, window_end(windows, i));

			emitter->labels.items[i].start = trampoline;
		}
	resolve_references(emitter);
	for (uint32_t i = 0; i < body->code.count; i++) {
		if (windows->start_of.items[i] == i)
			patch_window(emitter, i, window_end(windows, i));
		else if (windows->start_of.items[i] == NONE &&
			 (body->code.items[i].marks & PROFILES))
			patch_nop(emitter, &body->code.items[i]);
	}
}

void emit_return_at(struct emitter *emitter, uint64_t address)
{
	add_patch(emitter, address, 1, OPCODE_RETURN);
}

static void shift_words(struct buffer *buffer, const offset_list *offsets, uint32_t shift)
{
	vector_for_each(at, offsets) {
		uint32_t word = 0;

		memcpy(&word, buffer->bytes + *at, sizeof(word));
		set_word(buffer, *at, word + shift);
	}
}

void shift_trampolines(struct emitter *emitter, int64_t shift)
{
	shift_words(&emitter->module.trampolines, &emitter->outward, -(uint32_t)shift);
	shift_words(&emitter->module.patch_bytes, &emitter->inward, (uint32_t)shift);
}
