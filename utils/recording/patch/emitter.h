/* Writes a function's trampolines, and the patches that lead to them. */
#pragma once

#include "utils/recording/patch/routines.h"
#include "utils/recording/patch/windows.h"

/* When, around one instruction, a probe runs. */
enum probe_moment {
	ON_RETURN_HERE, /* the call before it has returned */
	ON_ENTRY,
	ON_EXECUTE, /* for a conditional jump, only when it is taken */
	ON_CALL,    /* once the return address is in its place */
	MOMENT_COUNT,
};

struct placed_probe {
	uint32_t instruction;
	enum probe_moment moment;
	struct probe probe;
	struct routine_use routine; /* left to the emitter */
};

struct labels {
	uint32_t start, past_entry;
};

/* Four bytes in the trampolines that are filled once the function's code is all there. */
struct reference {
	uint32_t at;
	uint32_t instruction; /* whose label it leads to */
	bool is_past_entry;
};

typedef VECTOR(uint32_t) offset_list;

struct emitter {
	const struct patcher_options *options;
	struct patched_module module;
	VECTOR(struct placed_probe) probes; /* of the loaded function */
	offset_list outward, inward; /* displacements to correct when the trampolines are placed */

	address_list exits; /* where the outward jumps lead */

	struct windows *windows;
	size_t next_probe;
	bool probes_entry;
	VECTOR(struct labels) labels;
	VECTOR(struct reference) references;
	struct routines routines;
};

void emit_function(struct emitter *emitter, struct windows *windows);
void emit_place(struct emitter *emitter, uint64_t trampolines_address);
void emitter_free(struct emitter *emitter);

/* True for a branch that loops back to where the entry probe is, and so must go past it. */
bool loops_to_entry(const struct body *body, const struct instruction *branch);

static inline uint32_t here(const struct emitter *emitter)
{
	return (uint32_t)emitter->module.trampolines.size;
}

/* Whether the next probe to be written is for this moment. */
static inline bool has_probe(const struct emitter *emitter, uint32_t instruction,
			     enum probe_moment moment)
{
	const struct placed_probe *next = emitter->probes.items + emitter->next_probe;

	return emitter->next_probe < emitter->probes.count && next->instruction == instruction &&
	       next->moment == moment;
}

static inline void add_fixup(struct emitter *emitter, enum fixup_kind kind, uint64_t from,
			     uint64_t to)
{
	vector_push(&emitter->module.fixups, (struct fixup){ (int32_t)from, (int32_t)to, kind });
}

/* Returns the offset of its bytes, which start as `fill`. */
uint32_t add_patch(struct emitter *emitter, uint64_t address, uint32_t size, uint8_t fill);

/* For samples: what was written from `copy` on stands for this instruction. */
void note_moved_work(struct emitter *emitter, const struct instruction *original, uint32_t copy);

/* Likewise: a trampoline goes back to this instruction, or to the function's end. */
void note_detour_end(struct emitter *emitter, uint32_t index);

/* The machine has the rest. The probes are in order, and have their routines. */
void emit_windows(struct emitter *emitter);
void emit_return_at(struct emitter *emitter, uint64_t address);

/* Until now the trampolines were taken to lie at the module's address 0. */
void shift_trampolines(struct emitter *emitter, int64_t shift);

/* One that a routine can make in its stead. */
bool is_plain_return(const struct instruction *instruction);
