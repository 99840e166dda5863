/* Plays one task's records through the filter, stopping at each step that is shown. */
#include "utils/trace/read/walk.h"

#define MAX_SPARES 64
#define MAX_SPARE_ENDINGS 1024

struct player *player_for(struct trace_walk *walk, uint32_t task)
{
	struct player *player = map_get_pointer(&walk->players, task);

	if (player)
		return player;
	if (walk->spare_players.count)
		player = walk->spare_players.items[--walk->spare_players.count];
	else
		player = xcalloc(1, sizeof(*player));
	player->task = task;
	player->stack.top = &walk->root;
	map_put_pointer(&walk->players, task, player);
	return player;
}

void player_enqueue(struct trace_walk *walk, struct player *player, struct piece *piece)
{
	struct playing *playing = player->playing;

	if (playing) {
		playing->last_piece = playing->last_piece->next = piece;
		return;
	}
	if (walk->spare_playings.count)
		playing = walk->spare_playings.items[--walk->spare_playings.count];
	else
		playing = xcalloc(1, sizeof(*playing));
	playing->piece = playing->last_piece = piece;
	player->playing = playing;
	if (piece->kind == PIECE_RECORDS)
		player->tid = piece->tid;
}

static void stop_playing(struct trace_walk *walk, struct player *player)
{
	struct playing *playing = player->playing;
	bool is_kept = walk->spare_playings.count < MAX_SPARES;

	if (!is_kept || playing->endings.capacity > MAX_SPARE_ENDINGS)
		vector_free(&playing->endings);
	playing->endings.count = 0;
	playing->is_past_range = false;
	if (is_kept)
		vector_push(&walk->spare_playings, playing);
	else
		free(playing);
	player->playing = NULL;
}

void player_remove(struct trace_walk *walk, struct player *player)
{
	struct playing *playing = player->playing;

	if (playing) {
		if (player->is_ready && playing->next.owns_results)
			free((void *)playing->next.exit.results.data);
		for (struct piece *piece = playing->piece, *next; piece; piece = next) {
			next = piece->next;
			feed_free_piece(walk, piece);
		}
		stop_playing(walk, player);
	}
	player->is_ready = false;
	stack_clear(&player->stack, &walk->root);
	map_remove(&walk->players, player->task);
	if (walk->spare_players.count < MAX_SPARES) {
		vector_push(&walk->spare_players, player);
		return;
	}
	free(player->stack.frames);
	free(player);
}

static void finish_piece(struct trace_walk *walk, struct player *player)
{
	struct playing *playing = player->playing;
	struct piece *piece = playing->piece;

	if (piece->records.extras.overrun)
		store_note_chunk(walk->store, &walk->store->blocks.items[piece->index].header);
	stack_keep_args(&player->stack);
	playing->endings.count = 0;
	playing->piece = piece->next;
	if (player == walk->current)
		vector_push(&walk->spent_pieces, piece);
	else
		feed_free_piece(walk, piece);
	if (!playing->piece)
		stop_playing(walk, player);
	else if (playing->piece->kind == PIECE_RECORDS)
		player->tid = playing->piece->tid;
}

/* Pairs the entry just taken, and all later ones of the piece, with their exits. */
static void find_endings(struct playing *playing)
{
	struct records records = playing->piece->records;
	size_t count = 1, open = 1;

	vector_reserve(&playing->endings, (size_t)(records.codes_end - records.code) + 1);

	/* While a call is open, its time holds the number of its caller. */
	struct ending *endings = playing->endings.items;

	endings[0] = (struct ending){ .size = ENDS_LATER };
	while (records_remain(&records)) {
		struct bytes payload = { 0 };
		uint32_t code = records_take(&records, &payload);

		if (is_entry_code(code)) {
			endings[count] = (struct ending){ .time = open, .size = ENDS_LATER };
			open = ++count;
		} else if ((code == CODE_RETURN || code == CODE_EXIT) && open) {
			struct ending *ending = &endings[open - 1];

			open = ending->time;
			ending->time = records.time;
			ending->payload = payload.size ? records.extras.end - payload.data : 0;
			ending->size = payload.size;
		}
	}
	playing->endings.count = count;
	playing->entries = 1;
}

static void look_beyond_piece(struct trace_walk *walk, struct player *player, uint32_t origin,
			      uint64_t start)
{
	struct next_step *next = &player->playing->next;
	size_t index = player->playing->piece->index;
	struct spanning_call call = { origin ? origin
					     : walk->store->blocks.items[index].header.block,
				      player->task, player->stack.depth, start, index };
	struct bytes *results = &next->exit.results;

	next->exit = closings_find(&walk->closings, &call, &next->end_index);
	next->owns_results = results->size;
	if (results->size)
		results->data = xmemdup(results->data, results->size);
}

HOT void set_bare_exit(struct exit_record *exit, uint64_t time, enum call_exit how)
{
	exit->time = time;
	exit->how = how;
	exit->results = (struct bytes){ 0 };
}

/* Sets next.exit for the entry just taken, whose block and start are given as stored. */
HOT void look_ahead(struct trace_walk *walk, struct player *player, uint32_t origin, uint64_t start)
{
	struct playing *playing = player->playing;
	const struct piece *piece = playing->piece;

	if (unlikely(!playing->endings.count))
		find_endings(playing);

	const struct ending *ending = &playing->endings.items[playing->entries - 1];

	playing->next.end_index = piece->index;
	if (likely(!ending->size))
		set_bare_exit(&playing->next.exit, ending->time, EXIT_RETURN);
	else if (ending->size != ENDS_LATER)
		playing->next.exit = decode_exit(
			ending->time, (struct bytes){ piece->records.extras.end - ending->payload,
						      ending->size });
	else
		look_beyond_piece(walk, player, origin, start);
}

static bool is_on_selected_thread(const struct trace_walk *walk, const struct player *player,
				  uint32_t tid)
{
	const struct filter *selection = walk->selection;

	if (!selection || !selection->tids.count || walk->options.task ||
	    map_get(&selection->tids, tid))
		return true;
	/* A thread has passed as a whole, perhaps by --follow. */
	return !selection->goids.count &&
	       trace_task(walk->trace, player->task)->info.kind == TASK_THREAD;
}

static bool passes_value_test(const struct trace_walk *walk, struct frame *frame,
			      struct bytes results)
{
	const struct filter *selection = walk->selection;

	if (!selection || !selection->test)
		return true;

	enum value_verdict verdict =
		selection->test(selection->test_context, frame->function,
				(struct bytes){ frame->args, frame->args_size }, results);

	if (verdict != VALUES_UNRELATED)
		frame->matches_values = verdict == VALUES_MATCH;
	return frame->matches_values;
}

/* The rules that need a call's end or values, which most walks have none of. */
static bool passes_late_rules(const struct trace_walk *walk, const struct player *player,
			      struct frame *frame)
{
	struct next_step *next = &player->playing->next;

	if (passes_value_test(walk, frame, next->exit.results) &&
	    frame->end - frame->start >= scope_time_limit(walk->lens->filter, frame->scope) &&
	    frame->end >= walk->range.from && frame->start <= walk->range.to &&
	    is_on_selected_thread(walk, player, frame->tid))
		return true;
	if (next->owns_results)
		free((void *)next->exit.results.data);
	next->owns_results = false;
	return false;
}

HOT bool play_entry(struct trace_walk *walk, struct player *player, uint32_t code,
		    struct bytes payload)
{
	struct playing *playing = player->playing;
	struct next_step *next = &playing->next;
	struct records *records = &playing->piece->records;
	struct entry_record entry = { .start = records->time, .tid = player->tid };

	playing->entries++;
	if (unlikely(!decode_entry(code, payload, walk->store->functions, &entry))) {
		records_reject(records);
		return false;
	}

	uint64_t stored_start = entry.start;

	if (unlikely(code == CODE_RESUME))
		restart_adjust(&playing->piece->restart, records->time, &entry);

	struct frame *frame = stack_prepare(&player->stack, &entry);
	const struct frame *caller = player->stack.top;

	frame->mutes_events = caller->mutes_events;
	frame->matches_values = caller->matches_values;
	if (likely(scope_enter(walk->lens->filter, &frame->scope,
			       &walk->lens->rules[entry.function]) == ADMITTED)) {
		look_ahead(walk, player, entry.block, stored_start);
		frame->end = MAX(next->exit.time, entry.start);
		frame->exit = next->exit.how;
		if (likely(!walk->has_late_rules) || passes_late_rules(walk, player, frame)) {
			stack_show_prepared(&player->stack, frame);
			frame->mutes_events = false;
			next->kind = STEP_ENTRY;
			next->time = entry.start;
			return true;
		}
		frame->mutes_events = true;
	}
	stack_push(&player->stack, frame);
	return false;
}

HOT void pop(struct trace_walk *walk, struct player *player)
{
	const struct frame *frame = stack_pop(&player->stack, &walk->root);

	if (unlikely(frame->owns_args))
		vector_push(&walk->spent_values, (void *)frame->args);
}

/* With next.exit set. */
HOT bool play_exit(struct trace_walk *walk, struct player *player)
{
	struct stack *stack = &player->stack;
	struct next_step *next = &player->playing->next;

	if (unlikely(!stack->depth))
		return false;
	if (unlikely(stack->top->shown_level != stack->depth)) {
		pop(walk, player);
		return false;
	}
	next->kind = STEP_EXIT;
	next->time = MAX(next->exit.time, stack->top->start);
	return true;
}

static bool is_event_shown(const struct trace_walk *walk, const struct stack *stack, uint32_t code,
			   const struct task_event *event)
{
	const struct frame *top = stack->top;

	if (event->kind == EVENT_LOST)
		return !scope_is_shut(walk->lens->filter, top->scope);
	if (event->kind == EVENT_GAUGE)
		return stack->depth && top->shown_level == stack->depth;
	return code < CODE_HIDDEN_EVENT && !top->mutes_events &&
	       scope_shows_event(walk->lens->filter, top->scope, event);
}

static uint64_t event_start(const struct task_event *event)
{
	if (event->kind == EVENT_WAIT)
		return event->time - event->wait.runnable - event->wait.blocked;
	return event->time - (event->kind == EVENT_PAUSE ? event->pause.duration : 0);
}

static bool play_event(struct trace_walk *walk, struct player *player, uint32_t code,
		       struct bytes payload)
{
	struct next_step *next = &player->playing->next;
	struct task_event *event = &next->event;

	event->time = player->playing->piece->records.time;
	if (!decode_event(code, payload, &walk->lens->source->tasks, event) ||
	    filter_drops_event(walk->lens->filter, event))
		return false;
	if (event->kind == EVENT_THREAD) {
		player->tid = event->tid;
		return false;
	}
	if (event->time < walk->range.from || event_start(event) > walk->range.to)
		return false;
	if (event->kind == EVENT_WAIT)
		frame_add_wait(stack_shown(&player->stack, &walk->root), event, walk->range);
	next->kind = STEP_EVENT;
	next->time = event->time;
	next->is_hidden = !is_event_shown(walk, &player->stack, code, event) ||
			  !is_on_selected_thread(walk, player, player->tid);
	return !next->is_hidden || walk->options.hidden_events;
}

static __attribute__((noinline)) bool play_payload(struct trace_walk *walk, struct player *player,
						   uint32_t code, struct bytes payload)
{
	struct playing *playing = player->playing;

	if (is_entry_code(code))
		return play_entry(walk, player, code, payload);
	if (code != CODE_EXIT)
		return play_event(walk, player, code, payload);
	playing->next.exit = decode_exit(playing->piece->records.time, payload);
	return play_exit(walk, player);
}

HOT bool play_record(struct trace_walk *walk, struct player *player)
{
	struct playing *playing = player->playing;
	struct records *records = &playing->piece->records;
	struct bytes payload = { 0 };
	uint32_t code = records_take(records, &payload);

	/* A checkpoint's time is not that of its calls, and a wait is stamped when it is over. */
	if (unlikely(records->time > walk->range.to) && code != CODE_RESUME &&
	    code != CODE_EVENT + EVENT_THREAD && code != CODE_HIDDEN_EVENT + EVENT_THREAD) {
		playing->is_past_range = walk->has_passed_range = true;
		if (code < CODE_EVENT)
			return false;
	}
	if (code == CODE_RETURN) {
		set_bare_exit(&playing->next.exit, records->time, EXIT_RETURN);
		return play_exit(walk, player);
	}
	if (likely(code < FIRST_PAYLOAD_CODE))
		return play_entry(walk, player, code, (struct bytes){ 0 });
	return play_payload(walk, player, code, payload);
}

/* Ends the innermost call, where its exit will not be read. */
static bool play_cut(struct trace_walk *walk, struct player *player)
{
	const struct frame *top = player->stack.top;
	const struct piece *piece = player->playing->piece;
	struct exit_record *exit = &player->playing->next.exit;

	if (top->shown_level == player->stack.depth &&
	    (player->playing->is_past_range || piece->cut.time > walk->range.to))
		set_bare_exit(exit, top->end, top->exit);
	else
		set_bare_exit(exit, piece->cut.time, piece->cut.how);
	return play_exit(walk, player);
}

HOT bool has_records(const struct playing *playing)
{
	return records_remain(&playing->piece->records) && !playing->is_past_range;
}

void player_advance(struct trace_walk *walk, struct player *player)
{
	bool is_ready = false;

	while (!is_ready && player->playing) {
		const struct playing *playing = player->playing;

		if (likely(has_records(playing)))
			is_ready = play_record(walk, player);
		else if ((playing->is_past_range || playing->piece->kind == PIECE_CUT) &&
			 player->stack.depth)
			is_ready = play_cut(walk, player);
		else
			finish_piece(walk, player);
	}
	player->is_ready = is_ready;
}

HOT void deliver_entry(struct trace_walk *walk, struct player *player)
{
	struct next_step *next = &player->playing->next;
	struct stack *stack = &player->stack;
	struct frame *frame = stack_above(stack);
	struct call *call = &walk->step.call;

	frame_describe(frame, stack_shown(stack, &walk->root)->function, &next->exit, call);
	call->total = call->self = 0;
	call->total_idle = call->self_idle = (struct idle_time){ 0 };
	walk->step.depth = call->depth;
	stack_push(stack, frame);
	walk->entered_level = stack->depth;
	if (unlikely(next->owns_results)) {
		vector_push(&walk->spent_values, (void *)next->exit.results.data);
		next->owns_results = false;
	}
}

HOT void deliver_exit(struct trace_walk *walk, struct player *player)
{
	const struct frame *frame = player->stack.top;
	struct call *call = &walk->step.call;

	pop(walk, player);

	struct frame *caller = stack_shown(&player->stack, &walk->root);

	frame_describe(frame, caller->function, &player->playing->next.exit, call);
	walk->step.depth = call->depth;
	sums_settle(&frame->sums,
		    walk->has_late_rules ? overlap(call->start, call->end, walk->range)
					 : call->end - call->start,
		    &caller->sums, call);
}

static void deliver_event(struct trace_walk *walk, const struct player *player)
{
	const struct frame *shown = stack_shown(&player->stack, &walk->root);
	struct step *step = &walk->step;

	step->depth = shown->shown_count;
	step->is_hidden = player->playing->next.is_hidden;
	step->event = player->playing->next.event;
	step->call = (struct call){ .function = shown->function,
				    .start = shown->start,
				    .place = shown->place };
}

void player_deliver(struct trace_walk *walk, struct player *player)
{
	const struct next_step *next = &player->playing->next;
	struct step *step = &walk->step;

	step->kind = next->kind;
	step->tid = player->tid;
	step->time = next->time;
	step->is_leaf = step->is_outside_range = step->is_hidden = false;
	if (unlikely(walk->has_late_rules)) {
		step->time = MIN(MAX(next->time, walk->range.from), walk->range.to);
		step->is_outside_range = step->time != next->time;
	}
	if (next->kind == STEP_ENTRY)
		deliver_entry(walk, player);
	else if (likely(next->kind == STEP_EXIT))
		deliver_exit(walk, player);
	else
		deliver_event(walk, player);
	step->task = step->call.task = player->task;
	if (unlikely(!has_records(player->playing)) || !play_record(walk, player))
		player_advance(walk, player);
}
