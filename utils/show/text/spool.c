/* A place is a list of pieces: text, text in the file, or another place. */
#include "utils/show/text/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/queue.h>
#include <unistd.h>

#define MOST_IN_MEMORY (32 << 20)

struct piece {
	struct piece *next;
	struct spool_place *place;
	struct buffer text;
	LIST_ENTRY(piece) in_memory; /* while it has text */
	uint64_t offset, size;	     /* in the file */
};

struct spool_place {
	struct spool_place *parent;
	struct piece *first, *last;
	bool is_closed;
};

struct spool {
	struct output *out;
	struct spool_place root, *due;
	LIST_HEAD(, piece) in_memory;
	size_t memory;
	const char *folder;
	int file, failure;
	uint64_t file_size;
};

struct spool *spool_create(struct output *out)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));
	const char *folder = getenv("TMPDIR");

	spool->out = out;
	spool->due = &spool->root;
	spool->folder = folder && *folder ? folder : "/tmp";
	spool->file = -1;
	return spool;
}

static void give_up(struct spool *spool)
{
	if (spool->failure)
		return;
	spool->failure = errno ? errno : ENOSPC;
	output_flush(spool->out);
	spool->out->is_closed = true;
}

static void drop_text(struct spool *spool, struct piece *piece)
{
	LIST_REMOVE(piece, in_memory);
	spool->memory -= piece->text.capacity;
	buffer_free(&piece->text);
}

static void move_to_file(struct spool *spool)
{
	if (spool->file < 0)
		spool->file =
			open(spool->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (spool->file < 0)
		give_up(spool);
	for (struct piece *piece; (piece = LIST_FIRST(&spool->in_memory));
	     drop_text(spool, piece)) {
		errno = 0;
		if (write(spool->file, piece->text.bytes, piece->text.size) !=
		    (ssize_t)piece->text.size)
			give_up(spool);
		piece->offset = spool->file_size;
		piece->size = piece->text.size;
		spool->file_size += piece->size;
	}
}

static void print_piece(struct spool *spool, struct piece *piece)
{
	struct output *out = spool->out;

	if (piece->text.size) {
		output_bytes(out, piece->text.bytes, piece->text.size);
		drop_text(spool, piece);
	}
	while (piece->size && !out->is_closed) {
		char *room = output_room(out, OUTPUT_MAX_ROOM);
		ssize_t size = pread(spool->file, room, MIN(piece->size, (size_t)(out->end - room)),
				     (off_t)piece->offset);

		if (size <= 0) {
			give_up(spool);
			return;
		}
		out->next += size;
		piece->offset += (size_t)size;
		piece->size -= (size_t)size;
	}
}

static void print_what_is_due(struct spool *spool)
{
	for (struct spool_place *place; (place = spool->due)->first || place->is_closed;) {
		struct piece *piece = place->first;

		if (!piece) {
			spool->due = place->parent;
			free(place);
			continue;
		}
		place->first = piece->next;
		if (piece->place)
			spool->due = piece->place;
		else
			print_piece(spool, piece);
		free(piece);
	}
}

static struct piece *add_piece(struct spool_place *place)
{
	struct piece *piece = xcalloc(1, sizeof(*piece));

	*(place->first ? &place->last->next : &place->first) = piece;
	return place->last = piece;
}

struct spool_place *spool_open(struct spool *spool, struct spool_place *parent)
{
	struct spool_place *place = xcalloc(1, sizeof(*place));

	place->parent = parent ? parent : &spool->root;
	add_piece(place->parent)->place = place;
	print_what_is_due(spool);
	return place;
}

void spool_add(struct spool *spool, struct spool_place *place, struct bytes text)
{
	if (!text.size)
		return;
	if (place == spool->due) {
		output_bytes(spool->out, text.data, text.size);
		return;
	}
	if (!place->first || !place->last->text.size) {
		add_piece(place);
		LIST_INSERT_HEAD(&spool->in_memory, place->last, in_memory);
	}
	spool->memory -= place->last->text.capacity;
	buffer_add(&place->last->text, text.data, text.size);
	spool->memory += place->last->text.capacity;
	if (spool->memory > MOST_IN_MEMORY)
		move_to_file(spool);
}

void spool_close(struct spool *spool, struct spool_place *place)
{
	place->is_closed = true;
	print_what_is_due(spool);
}

bool spool_finish(struct spool *spool, struct error *error)
{
	bool is_whole =
		!spool->failure ||
		fail(error,
		     "cannot keep the lines that are still to come in %s: %s; set TMPDIR to a "
		     "folder with room, or select fewer calls",
		     spool->folder, strerror(spool->failure));

	if (spool->file >= 0)
		close(spool->file);
	free(spool);
	return is_whole;
}
