/* The part of writing trampolines that is the same on every machine. */
#include "utils/recording/patch/emitter.h"

bool loops_to_entry(const struct body *body, const struct instruction *branch)
{
	return branch->target == body->entry && !(branch->marks & (IN_PROLOGUE | IS_TAIL_JUMP));
}

uint32_t add_patch(struct emitter *emitter, uint64_t address, uint32_t size, uint8_t fill)
{
	struct buffer *bytes = &emitter->module.patch_bytes;
	uint32_t offset = (uint32_t)bytes->size;

	memset(buffer_room(bytes, size), fill, size);
	bytes->size += size;
	vector_push(&emitter->module.patches,
		    (struct code_patch){ .address = address, .size = size, .offset = offset });
	return offset;
}

void note_moved_work(struct emitter *emitter, const struct instruction *original, uint32_t copy)
{
	if ((original->marks & IN_TIGHT_LOOP) && copy < here(emitter))
		vector_push(&emitter->module.detours.moved_work,
			    (struct moved_work){ copy, here(emitter) - copy, original->address });
}

void note_detour_end(struct emitter *emitter, uint32_t index)
{
	const struct body *body = emitter->windows->body;
	const struct instruction *next = body->code.items + index;

	if (index < body->code.count && next->first_source == NONE &&
	    !(next->marks & IN_TIGHT_LOOP))
		vector_push(&emitter->module.detours.ends, next->address);
}

static bool precedes_return(const struct emitter *emitter, const struct placed_probe *probe)
{
	const struct instruction *next = &emitter->windows->body->code.items[probe->instruction];

	return probe->moment == ON_EXECUTE && is_plain_return(next) &&
	       (probe == vector_last(&emitter->probes) ||
		probe[1].instruction != probe->instruction);
}

static int compare_probes(const void *left, const void *right)
{
	const struct placed_probe *a = left;
	const struct placed_probe *b = right;

	if (a->instruction != b->instruction)
		return a->instruction < b->instruction ? -1 : 1;
	if (a->moment != b->moment)
		return a->moment < b->moment ? -1 : 1;
	return (a->probe.word > b->probe.word) - (a->probe.word < b->probe.word);
}

void emit_function(struct emitter *emitter, struct windows *windows)
{
	const struct body *body = windows->body;

	emitter->windows = windows;
	emitter->next_probe = 0;
	emitter->probes_entry = false;
	vector_sort(&emitter->probes, compare_probes);
	vector_for_each(probe, &emitter->probes) {
		emitter->probes_entry |= probe->moment == ON_ENTRY;
		probe->routine = routine_for(&emitter->routines, probe->probe,
					     precedes_return(emitter, probe));
	}
	vector_reserve(&emitter->labels, body->code.count);
	emit_windows(emitter);
}

static int compare_fixups(const void *left, const void *right)
{
	const struct fixup *a = left;
	const struct fixup *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->kind, b->kind);
}

void emit_place(struct emitter *emitter, uint64_t trampolines_address)
{
	uint32_t shift = (uint32_t)(trampolines_address - emitter->options->bias);

	shift_trampolines(emitter, (int64_t)(trampolines_address - emitter->options->bias));
	vector_for_each(fixup, &emitter->module.fixups) {
		int32_t *in_module = fixup->kind == FIXUP_FAULT ? &fixup->to : &fixup->from;

		if (fixup->kind != FIXUP_CAPTURE)
			*in_module = (int32_t)((uint32_t)*in_module - shift);
	}
	vector_sort(&emitter->module.fixups, compare_fixups);
}

void emitter_free(struct emitter *emitter)
{
	buffer_free(&emitter->module.trampolines);
	buffer_free(&emitter->module.patch_bytes);
	vector_free(&emitter->module.patches);
	vector_free(&emitter->module.fixups);
	vector_free(&emitter->module.probe_calls);
	detours_free(&emitter->module.detours);
	vector_free(&emitter->probes);
	vector_free(&emitter->outward);
	vector_free(&emitter->inward);
	vector_free(&emitter->exits);
	vector_free(&emitter->labels);
	vector_free(&emitter->references);
	routines_free(&emitter->routines);
}
