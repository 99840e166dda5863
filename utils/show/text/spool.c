/* A place is a list of pieces: text, text in the file, or another place. */
#include "utils/show/text/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/queue.h>
#include <unistd.h>

#define MOST_IN_MEMORY (32 << 20)
#define LARGEST_MOVED 4096

struct piece {
	struct piece *previous, *next;
	struct spool_place *place;
	struct buffer text;
	LIST_ENTRY(piece) in_memory; /* while it has text */
	uint64_t offset, size;	     /* in the file */
};

struct spool_place {
	struct spool_place *parent;
	struct piece *holder; /* its piece in the parent, until it is due */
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

static void remove_piece(struct spool_place *place, struct piece *piece)
{
	*(piece == place->first ? &place->first : &piece->previous->next) = piece->next;
	*(piece->next ? &piece->next->previous : &place->last) = piece->previous;
	free(piece);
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
		if (piece->place) {
			spool->due = piece->place;
			spool->due->holder = NULL;
		} else {
			print_piece(spool, piece);
		}
		remove_piece(place, piece);
	}
}

static struct piece *add_piece(struct spool_place *place)
{
	struct piece *piece = xcalloc(1, sizeof(*piece));

	piece->previous = place->last;
	*(place->last ? &place->last->next : &place->first) = piece;
	return place->last = piece;
}

struct spool_place *spool_open(struct spool *spool, struct spool_place *parent)
{
	struct spool_place *place = xcalloc(1, sizeof(*place));

	place->parent = parent ? parent : &spool->root;
	place->holder = add_piece(place->parent);
	place->holder->place = place;
	print_what_is_due(spool);
	return place;
}

static void append(struct spool *spool, struct piece *piece, struct bytes text)
{
	if (!piece->text.size)
		LIST_INSERT_HEAD(&spool->in_memory, piece, in_memory);
	spool->memory -= piece->text.capacity;
	buffer_add(&piece->text, text.data, text.size);
	spool->memory += piece->text.capacity;
}

void spool_add(struct spool *spool, struct spool_place *place, struct bytes text)
{
	if (!text.size)
		return;
	if (place == spool->due) {
		output_bytes(spool->out, text.data, text.size);
		return;
	}
	append(spool, place->last && place->last->text.size ? place->last : add_piece(place), text);
	if (spool->memory > MOST_IN_MEMORY)
		move_to_file(spool);
}

static bool is_small_text(const struct piece *piece)
{
	return piece && piece->text.size && piece->text.size <= LARGEST_MOVED;
}

static void move_text(struct spool *spool, struct piece *to, struct spool_place *place,
		      struct piece *from)
{
	append(spool, to, buffer_bytes(&from->text));
	drop_text(spool, from);
	remove_piece(place, from);
}

/* A finished place becomes its parent's text, or else there would be some pieces for every request.
 */
static void fold(struct spool *spool, struct spool_place *place)
{
	while (place->is_closed && place->holder && place->first == place->last &&
	       (!place->first || is_small_text(place->first))) {
		struct spool_place *parent = place->parent;
		struct piece *piece = place->holder, *before = piece->previous;

		piece->place = NULL;
		if (place->first)
			move_text(spool, piece, place, place->first);
		if (is_small_text(piece->next))
			move_text(spool, piece, parent, piece->next);
		if (!piece->text.size)
			remove_piece(parent, piece);
		else if (before && before->text.size)
			move_text(spool, before, parent, piece);
		free(place);
		place = parent;
	}
}

void spool_close(struct spool *spool, struct spool_place *place)
{
	place->is_closed = true;
	fold(spool, place);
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
