/* Keeps the latest sections of a recording in memory. */
#include "utils/trace/write/ring.h"

/* The section being filled may have only just begun. */
#define FEWEST_SECTIONS 2

static void begin_section(struct ring *ring)
{
	if (ring->sections.count) {
		struct buffer *last = vector_last(&ring->sections);

		last->capacity = last->size;
		last->bytes = xreallocarray(last->bytes, last->size, 1);
	}
	vector_push(&ring->sections, (struct buffer){ 0 });
}

static void drop_oldest(struct ring *ring)
{
	struct buffer *oldest = ring->sections.items;

	ring->size -= oldest->size;
	ring->has_dropped = true;
	buffer_free(oldest);
	memmove(oldest, oldest + 1, --ring->sections.count * sizeof(*oldest));
}

void ring_add(struct ring *ring, struct bytes chunk)
{
	struct chunk_header header;

	memcpy(&header, chunk.data, sizeof(header));
	if (header.kind == CHUNK_DESCRIPTIONS || header.kind == CHUNK_CATALOGUE) {
		buffer_add(&ring->descriptions, chunk.data, chunk.size);
		return;
	}
	/* Tasks that ended before the first block share its section. */
	if (!ring->sections.count || (header.flags & CHUNK_SECTION && header.block > 1))
		begin_section(ring);
	buffer_add(vector_last(&ring->sections), chunk.data, chunk.size);
	ring->size += chunk.size;
	while (ring->size > ring->capacity && ring->sections.count > FEWEST_SECTIONS)
		drop_oldest(ring);
}

void ring_save(const struct ring *ring, struct sink *sink)
{
	if (ring->has_dropped)
		sink->flags |= CHUNK_EXCERPT;
	sink_add(sink, buffer_bytes(&ring->descriptions));
	vector_for_each(section, &ring->sections)
		sink_add(sink, buffer_bytes(section));
}

void ring_free(struct ring *ring)
{
	vector_for_each(section, &ring->sections)
		buffer_free(section);
	vector_free(&ring->sections);
	buffer_free(&ring->descriptions);
}
