/* Writes a function's trampolines, and the patches that lead to them. */
#pragma once

#include "machine/routines.h"
#include "machine/windows.h"

/* When, around one instruction, a probe runs. */
enum probe_moment {
	ON_RETURN_HERE, /* the call before it has returned */
	ON_ENTRY,
	ON_EXECUTE, /* for a conditional jump, only when it is taken */
	ON_CALL,    /* once the return address is pushed */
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

	const struct windows *windows;
	size_t next_probe;
	bool probes_entry;
	VECTOR(struct labels) labels;
	VECTOR(struct reference) references;
	struct routines routines;
};

void emit_function(struct emitter *emitter, const struct windows *windows);
void emit_return_at(struct emitter *emitter, uint64_t address);
void emit_place(struct emitter *emitter, uint64_t trampolines_address);
void emitter_free(struct emitter *emitter);

/* True for a branch that loops back to where the entry probe is, and so must go past it. */
bool loops_to_entry(const struct body *body, const struct instruction *branch);
