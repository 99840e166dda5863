/*
 * Reads the traced program's memory through a pointer that may be wild. A fault cannot be relied on
 * to reach us, since the program owns its handlers and masks. So only memory that is known to be
 * there is read directly, and all other through the kernel.
 */
#include "libmcount/read.h"

#include <errno.h>
#include <sys/uio.h>

#include "libmcount/hooks.h"
#include "libmcount/struct_fields.h"

/* Nothing is mapped below it. */
#define LOWEST_ADDRESS 65536

static uint32_t *heap_chunk_slot(uint64_t address)
{
	return &agent_threads()->heap_chunks[address / HEAP_CHUNK_SIZE % HEAP_CHUNK_SLOTS];
}

/* Never 0, which is an empty slot. */
static uint32_t heap_chunk_tag(uint64_t address)
{
	return (uint32_t)(address / HEAP_CHUNK_SIZE) + 1;
}

static bool is_heap_chunk(uint64_t address)
{
	return *heap_chunk_slot(address) == address / HEAP_CHUNK_SIZE + 1;
}

/* No read is as long as a chunk. */
static bool is_in_heap(uint64_t from, size_t size)
{
	return is_heap_chunk(from) && (likely(from % HEAP_CHUNK_SIZE + size <= HEAP_CHUNK_SIZE) ||
				       is_heap_chunk(from + size));
}

void note_heap_growth(uint64_t start, uint64_t size)
{
	for (uint64_t chunk = ALIGN_UP(start, HEAP_CHUNK_SIZE);
	     chunk + HEAP_CHUNK_SIZE <= start + size; chunk += HEAP_CHUNK_SIZE)
		*heap_chunk_slot(chunk) = heap_chunk_tag(chunk);
}

static bool range_holds(const struct known_range *range, uint64_t from, size_t size)
{
	return from - range->start < range->size && size <= range->size - (from - range->start);
}

void note_unreadable(uint64_t start, uint64_t size)
{
	size = MIN(size, HEAP_CHUNK_SLOTS * HEAP_CHUNK_SIZE);
	for (uint64_t done = 0; done < start % HEAP_CHUNK_SIZE + size; done += HEAP_CHUNK_SIZE)
		*heap_chunk_slot(start + done) = 0;
	for (size_t i = 0; i < KNOWN_RANGES; i++) {
		struct known_range *ranges[] = { &agent.settings.static_data[i],
						 &agent.settings.possible_heaps[i] };

		for (size_t j = 0; j < COUNT_OF(ranges); j++)
			if (start - ranges[j]->start < ranges[j]->size ||
			    ranges[j]->start - start < size)
				ranges[j]->size = 0;
	}
}

static bool is_in_static_data(uint64_t from, size_t size)
{
	for (size_t i = 0; i < KNOWN_RANGES; i++)
		if (range_holds(&agent.settings.static_data[i], from, size))
			return true;
	return false;
}

struct known_struct *known_structs_for(uint64_t type)
{
	return is_in_static_data(type, 1) ? agent_threads()->structs : NULL;
}

/* Of the mappings that were there at an attach, Go's heap is one that holds a goroutine's g. */
static bool is_in_earlier_heap(uint64_t from, size_t size)
{
	uint64_t g = current_g();

	for (size_t i = 0; i < KNOWN_RANGES && goid_of(g); i++) {
		struct known_range range = agent.settings.possible_heaps[i];

		if (range_holds(&range, g, 1) && range_holds(&range, from, size)) {
			*heap_chunk_slot(from) = heap_chunk_tag(from);
			return true;
		}
	}
	return false;
}

enum read_outcome {
	READ_DONE,
	READ_FAULTED,
	READ_REFUSED,
};

static enum read_outcome read_through_kernel(void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { pointer_to(from), size };
	/* A child of vfork() shares the memory, so its parent's id will do. */
	long result = OWN_CALL(CALL_READ_MEMORY, known_pid(), &local, &remote);

	if (result == -ESRCH)
		result = OWN_CALL(CALL_READ_MEMORY, own_tid(), &local, &remote);
	if (result == (long)size)
		return READ_DONE;
	return result >= 0 || result == -EFAULT ? READ_FAULTED : READ_REFUSED;
}

bool read_call_argument(void *to, uint64_t from, size_t size)
{
	enum read_outcome outcome = read_through_kernel(to, from, size);

	return outcome == READ_REFUSED ? from >= LOWEST_ADDRESS && guarded_copy(to, from, size)
				       : outcome == READ_DONE;
}

static __attribute__((noinline)) bool read_unknown(void *to, uint64_t from, size_t size)
{
	if (is_in_earlier_heap(from, size))
		return guarded_copy(to, from, size);

	enum read_outcome outcome = read_through_kernel(to, from, size);

	if (outcome != READ_REFUSED)
		return outcome == READ_DONE;
	if (is_in_static_data(from, size))
		return guarded_copy(to, from, size);
	tell_recorder(NEWS_VALUES_UNREAD);
	return false;
}

/* In Go a hook catches the fault, should the program have protected such memory unseen. */
bool agent_read(void *to, uint64_t from, size_t size)
{
	if (likely(is_in_heap(from, size) ||
		   (agent.settings.scheduler != RUNTIME_C && is_in_static_data(from, size))))
		return guarded_copy(to, from, size);
	return read_unknown(to, from, size);
}
