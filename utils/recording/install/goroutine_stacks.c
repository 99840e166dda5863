/* Walks by the frame sizes that Go's runtime itself uses, which hold at every instruction. */
#include "utils/recording/install/goroutine_stacks.h"

#include "machine/memory.h"

#define WORD sizeof(uint64_t)

/* As many as Go's own traceback shows. */
#define MOST_FRAMES 100

#define LARGEST_SEARCHED_FRAME (STACK_WINDOW / 2)

struct walk {
	struct stack_table *table;
	uint64_t high, window_start;
	struct bytes window;
	uint8_t later_window[STACK_WINDOW];
};

/* 0 where there is none. */
static uint64_t stack_word(struct walk *walk, uint64_t address)
{
	uint64_t word = 0;

	if (address + WORD > walk->high)
		return 0;
	if (address < walk->window_start ||
	    address + WORD > walk->window_start + walk->window.size) {
		walk->window_start = address;
		walk->window =
			(struct bytes){ walk->later_window,
					tracee_read_some(walk->table->tracee, address,
							 walk->later_window,
							 MIN(STACK_WINDOW, walk->high - address)) };
	}
	if (walk->window.size >= WORD)
		memcpy(&word, walk->window.data + (address - walk->window_start), WORD);
	return word;
}

static struct go_frame frame_at(struct stack_table *table, uint64_t address)
{
	uint64_t known = map_get(&table->frames, address);

	if (!known) {
		struct go_frame frame = go_frame_at(table->module->file->binary, address);

		known = (uint64_t)frame.size << 32 | frame.role;
		map_put(&table->frames, address, known);
	}
	return (struct go_frame){ (uint32_t)(known >> 32), (enum go_frame_role)(uint32_t)known };
}

/* `defer x.M()` leaves a closure of two words in the frame, and a pointer to it in a slot. */
static void take_slot(struct walk *walk, uint64_t slot, uint64_t sp, uint64_t size)
{
	struct stack_table *table = walk->table;
	const struct binary_info *info = binary_info(table->module->file->binary);
	uint64_t closure = slot - sp < size ? stack_word(walk, slot) : 0;

	if (closure - sp >= size || closure % WORD)
		return;

	uint64_t wrapper = stack_word(walk, closure) - table->module->bias;

	if (wrapper >= info->start && wrapper < info->end)
		vector_push(&table->deferred,
			    (struct deferred_call){ wrapper, stack_word(walk, closure + WORD) });
}

static const struct go_open_defers *open_defers_at(struct stack_table *table, uint64_t address)
{
	if (!table->open_defers.count || !map_get(&table->open_defer_ids, address)) {
		vector_push(&table->open_defers,
			    go_open_defers_at(table->module->file->binary, address));
		map_put(&table->open_defer_ids, address, table->open_defers.count);
	}
	return &table->open_defers.items[map_get(&table->open_defer_ids, address) - 1];
}

/* Those that have yet to run. */
static void find_deferred(struct walk *walk, uint64_t address, uint64_t sp, uint64_t size)
{
	const struct go_open_defers *open = open_defers_at(walk->table, address);
	uint64_t end = sp + size - WORD; /* of the locals: a saved frame pointer follows */
	uint64_t pending = open->pending_bits && open->pending_bits <= size
				   ? stack_word(walk, end - open->pending_bits)
				   : 0;

	for (size_t i = 0; i < MOST_OPEN_DEFERS; i++)
		if (open->slots[i] && (pending >> i & 1))
			take_slot(walk, end - open->slots[i], sp, size);
	for (uint64_t at = 0; !open->is_so && at < MIN(size, LARGEST_SEARCHED_FRAME); at += WORD)
		if (stack_word(walk, sp + at) == sp)
			take_slot(walk, sp + at + DEFER_CLOSURE_AFTER_SP, sp, size);
}

static uint32_t node_for(struct stack_table *table, struct stack_node node)
{
	uint64_t key = (uint64_t)node.caller << 32 | node.address;
	uint32_t id = (uint32_t)map_get(&table->node_ids, key);

	if (id)
		return id;
	vector_push(&table->nodes, node);
	map_put(&table->node_ids, key, table->nodes.count);
	return (uint32_t)table->nodes.count;
}

static struct stack_start caller_of(struct walk *walk, struct stack_start callee,
				    struct go_frame frame)
{
	uint64_t slot = gc_return_slot(callee.sp, frame.size);
	struct stack_start caller = { .pc = slot ? stack_word(walk, slot) : callee.link,
				      .sp = callee.sp + frame.size + PUSHED_BY_CALL,
				      .is_interrupted = frame.role == GO_FRAME_INTERRUPTS };

	if (PUSHED_BY_INTERRUPTION && caller.is_interrupted) {
		caller.link = stack_word(walk, caller.sp);
		caller.sp += PUSHED_BY_INTERRUPTION;
	}
	return caller;
}

struct goroutine_stack stack_walk(struct stack_table *table, struct stack_start start,
				  struct bytes copy)
{
	struct walk walk; /* its large window is seldom needed, and so is not cleared */
	struct goroutine_stack stack = { .first_deferred = (uint32_t)table->deferred.count };
	uint32_t addresses[MOST_FRAMES];
	size_t count = 0;
	struct go_frame frame = { 0 };
	bool has_let_go = false;

	walk.table = table;
	walk.high = start.high;
	walk.window_start = start.sp;
	walk.window = copy;
	while (count < MOST_FRAMES) {
		uint64_t address = start.pc - table->module->bias - !start.is_interrupted;

		frame = frame_at(table, address);
		if (frame.role == GO_FRAME_UNKNOWN || frame.role == GO_FRAME_OUTERMOST)
			break;
		addresses[count++] = (uint32_t)address;
		has_let_go |= frame.role == GO_FRAME_WAITS_ON_CONDITION;
		if (frame.role == GO_FRAME_DEFERS && !has_let_go)
			find_deferred(&walk, address, start.sp, frame.size);
		start = caller_of(&walk, start, frame);
		if (frame.role == GO_FRAME_WAITS_ON_ARGUMENT && !stack.semaphore)
			stack.semaphore = stack_word(&walk, start.sp + GC_ARGUMENT_GAP);
	}
	if (frame.role != GO_FRAME_OUTERMOST)
		stack.innermost = node_for(table, (struct stack_node){ 0 });
	while (count--)
		stack.innermost =
			node_for(table, (struct stack_node){ addresses[count], stack.innermost });
	stack.deferred_count = (uint32_t)table->deferred.count - stack.first_deferred;
	return stack;
}

void stack_table_free(struct stack_table *table)
{
	vector_free(&table->nodes);
	vector_free(&table->deferred);
	map_free(&table->node_ids);
	map_free(&table->frames);
	vector_free(&table->open_defers);
	map_free(&table->open_defer_ids);
}
