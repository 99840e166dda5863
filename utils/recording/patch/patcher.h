/*
 * Puts probes into the functions of one module. Nothing here touches a process: the result is the
 * trampolines and a list of patches. Addresses are the file's, before the load bias.
 */
#pragma once

#include "machine/probe.h"
#include "utils/base/buffer.h"
#include "utils/base/error.h"
#include "utils/program/binary.h"
#include "utils/protocol/agent.h"
#include "utils/protocol/capture.h"
#include "utils/recording/patch/verify.h"

enum patch_verdict {
	PATCH_OK,
	PATCH_NO_SIZE,
	PATCH_UNDECODABLE,
	PATCH_UNKNOWN_JUMP,
	PATCH_FALLS_OFF,
	PATCH_SHARES_CODE,
	PATCH_CALLS_ITS_MIDDLE,
	PATCH_THUNK,
	PATCH_READ_AS_DATA,
	PATCH_OWN_CONVENTION,
	PATCH_UNKNOWN_CHECK,
	PATCH_NO_ROOM_AT_ENTRY,
	PATCH_NO_ROOM_AT_RETURN,
};

const char *patch_verdict_text(enum patch_verdict verdict);

enum transfer_kind {
	TRANSFER_CALL,
	TRANSFER_TAIL_JUMP,
	TRANSFER_RETURN,
};

/* An instruction by which control leaves the function. */
struct transfer {
	enum transfer_kind kind;
	uint32_t instruction;
	uint64_t address;
	const struct code_function *callee; /* if it goes straight to the start of one */
	const char *import;		    /* if it goes through the PLT or the GOT */
	bool is_indirect;		    /* through a register or memory */
};

struct probe {
	uint32_t word; /* see site_word(); 0 for no probe */
	const struct capture_program *values;
	uint8_t gauges; /* the set of those that it reads */
	enum gate_role gate;
	bool leaves;	      /* as SITE_LEAVES */
	bool needs_no_time;   /* it only says something of the next record */
	bool in_c_convention; /* a hook in gc that the kernel calls, with no g to rely on */
};

struct probe_call {
	uint32_t word;
	uint32_t offset; /* in the trampolines */
};

/* A copy of an instruction of a tight loop. Time spent there is the program's, and no probe's. */
struct moved_work {
	uint32_t offset, size; /* in the trampolines */
	uint64_t address;
};

/* Tells samples of the probes' time from those of the program's. */
struct detours {
	VECTOR(struct moved_work) moved_work; /* by offset */
	/* The instructions that only a trampoline leads to. A sample names the instruction after
	 * the one that took the time, so one that names these is a probe's. */
	address_list ends;
	bool is_sorted;
};

static inline void detours_free(struct detours *detours)
{
	vector_free(&detours->moved_work);
	vector_free(&detours->ends);
}

struct patched_module {
	struct buffer trampolines;
	struct buffer patch_bytes;
	VECTOR(struct code_patch) patches; /* in the order in which they were committed */
	VECTOR(struct fixup) fixups;
	VECTOR(struct probe_call) probe_calls;
	struct detours detours;
};

struct code_map;

void code_map_free(struct code_map *map);

struct patcher_options {
	struct binary *binary;
	const struct code_map *map; /* may be NULL where only hooks are placed, and in gc */
	uint64_t bias;
	enum runtime runtime; /* of the module */
	const struct agent_settings *settings;
	uint64_t agent, agent_entry; /* in the process */
	bool is_running;	     /* code may be under way inside what is patched */
	bool is_far; /* the trampolines will lie beyond PATCH_REACH, but within FAR_GC_REACH */
};

struct patcher;

struct patcher *patcher_create(const struct patcher_options *options, struct error *error);
void patcher_free(struct patcher *patcher);

/* Finds every way into each function, for this patcher and later ones. The caller frees the map. */
struct code_map *patcher_map_module(struct patcher *patcher);

/* True for code that the map shows to be no function, though it is listed as one. */
bool patcher_is_part(const struct patcher *patcher, const struct code_function *function);

/* Decodes a function, which the calls below then refer to. What was not committed is forgotten. */
enum patch_verdict patcher_load(struct patcher *patcher, const struct code_function *function);
const struct transfer *patcher_transfers(const struct patcher *patcher, size_t *count);

/* True if, despite this verdict of patcher_load(), a probe at the entry alone is safe. */
bool patch_verdict_allows_entry(enum patch_verdict verdict);

/* True if it was built with -pg or -finstrument-functions. */
bool patcher_is_instrumented(const struct patcher *patcher);

/* False if a way out of the function could not be found, so that its calls cannot be timed. */
bool patcher_knows_exits(const struct patcher *patcher);

/* Each fails, and changes nothing, where there is no safe room for the probe. */
bool patcher_probe_entry(struct patcher *patcher, struct probe probe);
bool patcher_probe_before(struct patcher *patcher, const struct transfer *transfer,
			  struct probe probe);
bool patcher_probe_call(struct patcher *patcher, const struct transfer *call, struct probe before);
bool patcher_probe_around(struct patcher *patcher, const struct transfer *call, struct probe before,
			  struct probe after);

/* Drops the probes asked for since the function was loaded. */
void patcher_forget_probes(struct patcher *patcher);

/* Emits the probes, and removes the function's calls to the profiler. */
void patcher_commit(struct patcher *patcher);

/* Makes the function at `address` return at once. */
void patcher_disable(struct patcher *patcher, uint64_t address);

struct withdrawal {
	uint64_t function;
	enum objection objection;
};

typedef VECTOR(struct withdrawal) withdrawal_list;

/* Has all that was committed verified, and takes back every patch of a function that fails. */
void patcher_verify(struct patcher *patcher, withdrawal_list *withdrawals);

/* Once all is committed and verified. It is ready to be written only after patcher_place(). */
struct patched_module *patcher_result(struct patcher *patcher);
void patcher_place(struct patcher *patcher, uint64_t trampolines_address);
