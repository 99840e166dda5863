/* Sizes and meanings of the frames on a gc goroutine's stack. */
#include "utils/program/go/frames.h"

#include "utils/program/go/pclntab.h"

static const struct {
	const char *function;
	enum go_frame_role role;
} roles[] = {
	{ "runtime.goexit", GO_FRAME_OUTERMOST },
	{ "runtime.asyncPreempt", GO_FRAME_INTERRUPTS },
	{ "runtime.sigpanic", GO_FRAME_INTERRUPTS },
	{ "runtime.semacquire1", GO_FRAME_WAITS_ON_ARGUMENT },
	{ "sync.runtime_notifyListWait", GO_FRAME_WAITS_ON_ARGUMENT },
	{ "sync.(*Cond).Wait", GO_FRAME_WAITS_ON_CONDITION },
	{ "runtime.casgstatus", GO_FRAME_CHANGES_STATE },
	{ "runtime.newproc1", GO_FRAME_CHANGES_STATE },
};

struct go_frame go_frame_at(struct binary *binary, uint64_t address)
{
	struct gc_function function;

	if (!binary->pclntab || !pclntab_function_at(binary->pclntab, address, &function))
		return (struct go_frame){ 0 };

	int32_t size = pclntab_frame_size(binary->pclntab, &function, address);

	if (size < 0)
		return (struct go_frame){ 0 };
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (!strcmp(function.name, roles[i].function))
			return (struct go_frame){ (uint32_t)size, roles[i].role };
	return (struct go_frame){ (uint32_t)size,
				  function.defer_return ? GO_FRAME_DEFERS : GO_FRAME_ORDINARY };
}

void go_restartable_runs(struct binary *binary, uint64_t function, address_ranges *runs)
{
	struct gc_function found;

	if (binary->pclntab && pclntab_function_at(binary->pclntab, function, &found))
		pclntab_restartable_runs(binary->pclntab, &found, runs);
}

/* After the bits' place comes that of an array of slots, or before Go 1.22 a list of places. */
struct go_open_defers go_open_defers_at(struct binary *binary, uint64_t address)
{
	const enum gc_function_data open_coded_defers = GC_INLINED_CALLS + 1;
	struct gc_function function;
	uint64_t data =
		pclntab_function_at(binary->pclntab, address, &function)
			? pclntab_function_data(binary->pclntab, &function, open_coded_defers)
			: 0;
	struct cursor numbers = binary_cursor(binary, data);
	struct go_open_defers defers = { data != 0, (uint32_t)cursor_varint(&numbers), { 0 } };
	uint64_t second = cursor_varint(&numbers);

	for (uint64_t i = 0; i < MOST_OPEN_DEFERS; i++) {
		if (second % sizeof(uint64_t) == 0 && second > i * sizeof(uint64_t))
			defers.slots[i] = (uint32_t)(second - i * sizeof(uint64_t));
		else if (second < MOST_OPEN_DEFERS && i < second)
			defers.slots[second - 1 - i] = (uint32_t)cursor_varint(&numbers);
	}
	return defers;
}

/* A Mutex is {state, sema}, and an RWMutex {Mutex, writerSem, readerSem, ...}; 4 bytes a field. */
const uint8_t *go_semaphores_released_by(const char *function)
{
	static const struct {
		const char *function;
		uint8_t offsets[3];
	} unlocks[] = {
		{ "sync.(*Mutex).Unlock", { 4 } },
		{ "sync.(*RWMutex).Unlock", { 4, 12 } },
		{ "sync.(*RWMutex).RUnlock", { 8 } },
	};

	for (size_t i = 0; function && i < COUNT_OF(unlocks); i++)
		if (!strcmp(function, unlocks[i].function))
			return unlocks[i].offsets;
	return (const uint8_t *)"";
}
