/*
 * A walk has three parts. The feed (feed.c) reads blocks and queues their segments by task. Each
 * task's player (player.c) works through its queue as far as the next step that is shown. The walk
 * itself (walk.c) picks the player whose step is delivered next.
 */
#pragma once

#include "utils/trace/read/closings.h"
#include "utils/trace/read/stack.h"

struct shared_block {
	struct block block;
	uint32_t number, users;
};

enum piece_kind {
	PIECE_RECORDS,
	PIECE_CUT, /* reading stops here: the open calls end */
};

/* An item of a player's queue. */
struct piece {
	struct piece *next;
	enum piece_kind kind;
	uint32_t tid;
	size_t index;		    /* of its block */
	struct shared_block *block; /* NULL if the records were copied, to just after the piece */
	size_t copied_size;
	struct records records;
	union {
		struct restart restart; /* for the records of a checkpoint */
		struct cut cut;
	};
};

/* How a call that is entered in the current piece ends. */
struct ending {
	uint64_t time;
	uint32_t payload; /* how far before the end of the extras it starts; 0 for a plain return */
	uint32_t size;	  /* of that; ENDS_LATER if the call outlasts the piece */
};

#define ENDS_LATER UINT32_MAX

/* The next step of a player that is ready. */
struct next_step {
	enum step_kind kind;
	uint64_t time;
	bool is_hidden;
	bool owns_results;
	size_t end_index; /* of an entry that outlasts its piece: the block it ends in */
	union {
		struct exit_record exit; /* of an entry too */
		struct task_event event;
	};
};

/* What a player needs only while it has a piece to play. */
struct playing {
	struct piece *piece, *last_piece;
	struct next_step next;
	VECTOR(struct ending) endings; /* found when first needed, from that entry on */
	size_t entries;		       /* taken since then */
	bool is_past_range;
};

struct player {
	uint32_t task, tid;
	bool is_ready; /* playing->next is a step, and the player is current or in the heap */
	struct stack stack;
	struct playing *playing;
};

struct heap_item {
	uint64_t time;
	struct player *player;
};

struct trace_walk {
	struct trace *trace;
	const struct lens *lens;
	struct store *store;
	struct walk_options options;
	struct time_range range;
	const struct filter *selection; /* whose --tid, --goid and value test apply, or NULL */
	bool has_late_rules;
	struct frame root;

	/* One pass over the blocks serves the selected tasks with ids in this interval. */
	uint32_t first_task, last_task;
	uint32_t streamed_task; /* if not 0, the records of the others are copied for later */
	uint32_t batch_size;
	size_t copied_size;

	size_t next_block, end_block;
	struct shared_block *feeding; /* next_block, if some of its segments are queued */
	size_t next_segment;
	VECTOR(uint64_t) horizons; /* as each of its segments comes up */
	size_t blocks_in_range;	   /* the later ones start after the range */
	uint64_t horizon;	   /* nothing that is still to be fed is earlier */
	bool is_resuming, is_fed, has_passed_range;
	struct restart restart;
	size_t held_blocks, blocks_read;
	struct stream_reader reader;
	struct closings closings;

	struct map players; /* by task */
	VECTOR(struct player *) spare_players;
	VECTOR(struct playing *) spare_playings;
	VECTOR(struct heap_item) heap;
	struct player *current;
	uint32_t entered_level; /* of the current player's last entry */
	struct step step;

	/* The last step may point into these, so they are freed before the next. */
	VECTOR(struct piece *) spent_pieces;
	VECTOR(void *) spent_values;
};

/* feed.c */
void feed_begin_pass(struct trace_walk *walk);
void feed_end_pass(struct trace_walk *walk);
void feed_more(struct trace_walk *walk);
void feed_free_piece(struct trace_walk *walk, struct piece *piece);
bool feed_wants_task(void *walk, uint32_t task);

/* player.c */
struct player *player_for(struct trace_walk *walk, uint32_t task);
void player_enqueue(struct trace_walk *walk, struct player *player, struct piece *piece);
void player_remove(struct trace_walk *walk, struct player *player);

/* Plays on until the player is ready, or its queue is empty. */
void player_advance(struct trace_walk *walk, struct player *player);

/* Makes walk->step of the player's next step, and advances. */
void player_deliver(struct trace_walk *walk, struct player *player);

/* walk.c: lets a player that was given a piece play, if it is its turn. */
void walk_wake(struct trace_walk *walk, struct player *player);
