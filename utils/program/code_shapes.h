/* The few shapes of code that reading a binary must know. The machine recognises them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "utils/protocol/agent.h"

struct machine_code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

/* The GOT slot that the PLT stub at the start of `code` jumps through, or 0. */
uint64_t plt_stub_slot(struct machine_code code);

/* How much of a function's start DWARF may leave out: the no-ops of -fpatchable-function-entry. */
size_t undescribed_entry_size(struct machine_code code);

enum data_access {
	ACCESS_ADDRESS,
	ACCESS_LOAD,
	ACCESS_STORE,
};

/*
 * The next word of static data that `code` names in this way, or 0; `code` moves past it. Code is
 * matched without following it, so the caller must verify what it finds there.
 */
uint64_t next_data_reference(struct machine_code *code, enum data_access access);

/* Where the direct call at the start of `code` leads, or 0 if there is none. */
uint64_t call_target(struct machine_code code);

/* Where the next direct call or long jump leads, or 0. It is matched as a data reference is. */
uint64_t next_transfer_target(struct machine_code *code);

/* Whether gc's `code` calls `callee` with these constants as its second and third arguments. */
bool gc_passes_constants(struct machine_code code, uint64_t callee, uint8_t second, uint8_t third);

/* Whether `code` may put this number somewhere. */
bool code_holds_constant(struct machine_code code, int16_t number);

/* Finds a load of gc's g from thread-local storage, and where g lies from the thread pointer. */
bool gc_find_g_load(struct machine_code code, int32_t *offset);

/* Whether `code` sets gc's g register from thread-local storage, as a wrapper between ABIs does. */
bool gc_sets_g_register(struct machine_code code);

/* Whether the stack check that opens this gc function takes g from its register. */
bool gc_checks_stack_by_register(struct machine_code code);

/* Reads from setjmp's code how it stores the stack pointer. The guard's address is the file's. */
bool find_jump_buffer_layout(struct machine_code code, struct jump_buffer_layout *layout);
