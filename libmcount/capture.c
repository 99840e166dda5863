/*
 * Runs a capture program inside the traced process. Nested values wait in a queue at the far end
 * of the payload: that needs no recursion, and spends the room on the outermost values first.
 */
#include "utils/protocol/capture.h"

#include "libmcount/kept.h"
#include "libmcount/maps.h"
#include "libmcount/read.h"
#include "libmcount/struct_fields.h"
#include "machine/float_stack.h"
#include "machine/memory.h"
#include "utils/base/compiler.h"

#define WORD 8
/* Of the contexts in one payload, beyond the usual depth. */
#define MAX_LINKS 24
#define LARGEST_SMALL 64

typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;
typedef uint32_t __attribute__((aligned(1), may_alias)) loose_half;
typedef uint16_t __attribute__((aligned(1), may_alias)) loose_quarter;

/* How a value that an interface holds is followed. */
enum task_flag {
	FOLLOWS_POINTERS = 1 << 0,
	IS_UNWRAPPED = 1 << 1, /* it lies behind a pointer to a struct of just one pointer */
	IN_CONTEXT = 1 << 2,   /* what it holds is followed one step past the deepest level */
	STARTS_CONTEXT =
		1 << 3,	     /* where a context has its parent, which is followed at any depth */
	ONLY_SMALL = 1 << 4, /* on that one step, a pointer to a large struct is left */
	IS_FAR_CONTEXT = 1 << 5, /* past that level: only its parent, key and value are followed */
};

/* Values in the payload whose pointers are yet to be followed. */
struct __attribute__((may_alias)) task {
	uint64_t type; /* the routine; or, if `depth` is not 0, a Go type descriptor */
	uint16_t at, end;
	union {
		uint16_t stride; /* of a routine's items */
		uint16_t kind;	 /* of a descriptor */
	};
	uint8_t depth, flags;
};

_Static_assert(sizeof(struct task) == CAPTURE_TASK_SIZE, "the planner counts room with this");

struct capture {
	const struct capture_program *program;
	uint8_t *payload;
	uint32_t used, queue; /* the free room lies between them */
	uint32_t links;
	struct go_descriptor descriptor; /* the last one read */
	uint64_t word;			 /* likewise */
};

static uint64_t word_at(const struct capture *capture, uint32_t at)
{
	return *(const loose_word *)(capture->payload + at);
}

static uint64_t read_word(struct capture *capture, uint64_t address)
{
	return agent_read(&capture->word, address, WORD) ? capture->word : 0;
}

static bool read_descriptor(struct capture *capture, uint64_t type)
{
	return type && agent_read(&capture->descriptor, type, sizeof(capture->descriptor));
}

static void enqueue(struct capture *capture, struct task task)
{
	if (task.at >= task.end || capture->queue - capture->used < sizeof(task))
		return;
	capture->queue -= sizeof(task);
	*(struct task *)(capture->payload + capture->queue) = task;
}

/* The value's descriptor was the last one read. */
static void enqueue_described(struct capture *capture, struct task task)
{
	task.kind = capture->descriptor.kind & GO_KIND_MASK;
	if (capture->descriptor.pointer_bytes)
		enqueue(capture, task);
}

/* Where the next block's bytes go. */
static uint32_t block_start(const struct capture *capture)
{
	return capture->used + sizeof(struct capture_block);
}

static uint32_t block_room(const struct capture *capture)
{
	return capture->queue > block_start(capture) ? capture->queue - block_start(capture) : 0;
}

static void end_block(struct capture *capture, uint32_t origin, uint32_t mark, uint32_t size)
{
	loose_quarter *header = (loose_quarter *)(capture->payload + capture->used);

	header[0] = origin;
	header[1] = mark;
	capture->used = block_start(capture) + size;
}

/* Copies what there is room for. Returns where the copy starts; it ends at capture->used. */
static uint32_t add_block(struct capture *capture, uint32_t origin, uint64_t from, uint64_t wanted)
{
	uint32_t size = MIN(wanted, block_room(capture));

	if (!size || !word_at(capture, origin))
		return capture->used;
	if (likely(agent_read(capture->payload + block_start(capture), from, size))) {
		end_block(capture, origin, size, size);
		return capture->used - size;
	}
	end_block(capture, origin, CAPTURE_UNREADABLE, 0);
	return capture->used;
}

static uint32_t follow(struct capture *capture, uint32_t origin, uint64_t size)
{
	return add_block(capture, origin, word_at(capture, origin), size);
}

static void add_address(struct capture *capture, uint32_t origin, uint32_t mark, uint64_t address)
{
	if (block_room(capture) < WORD)
		return;
	*(loose_word *)(capture->payload + block_start(capture)) = address;
	end_block(capture, origin, address ? mark : CAPTURE_UNREADABLE, address ? WORD : 0);
}

static uint32_t follow_slice(struct capture *capture, uint32_t at, uint32_t item_size,
			     uint32_t most)
{
	return follow(capture, at, MIN(word_at(capture, at + WORD), most) * item_size);
}

static void follow_closure(struct capture *capture, uint32_t at)
{
	if (word_at(capture, at))
		add_address(capture, at, CAPTURE_SYMBOL_ADDRESS,
			    read_word(capture, word_at(capture, at)));
}

/* A page at a time, since the string may end just before one that is not mapped. */
static void follow_c_string(struct capture *capture, uint32_t at, uint32_t most)
{
	uint64_t from = word_at(capture, at);
	uint8_t *to = capture->payload + block_start(capture);
	uint32_t size = 0;

	most = MIN(most, block_room(capture));
	if (!from || !most)
		return;
	while (size < most) {
		uint32_t end = MIN(most, size + SMALLEST_PAGE - (from + size) % SMALLEST_PAGE);

		if (!agent_read(to + size, from + size, end - size))
			break;
		while (size < end)
			if (!to[size++])
				end = most = size;
	}
	end_block(capture, at, size ? size : CAPTURE_UNREADABLE, size);
}

static void follow_interface(struct capture *capture, uint32_t at, bool has_methods, uint32_t depth,
			     uint32_t flags)
{
	struct task held = { .type = word_at(capture, at), .flags = FOLLOWS_POINTERS };

	if (!held.type)
		return;
	if (has_methods)
		held.type =
			read_word(capture, held.type + capture->program->descriptors.table_type);

	bool readable = read_descriptor(capture, held.type);

	add_address(capture, at, CAPTURE_TYPE_ADDRESS, readable ? held.type : 0);
	if (!readable)
		return;
	if (go_descriptor_is_direct(&capture->descriptor)) {
		held.at = at + WORD;
		held.end = at + 2 * WORD;
	} else {
		held.at = follow(capture, at + WORD,
				 MIN(capture->descriptor.size, capture->program->limits.bytes));
		held.end = capture->used;
	}
	held.depth = MIN(depth + 1, CAPTURE_MAX_DEPTH);
	if ((flags & STARTS_CONTEXT) && has_methods &&
	    (depth < CAPTURE_MAX_DEPTH || capture->links++ < MAX_LINKS))
		held.flags |= STARTS_CONTEXT | IN_CONTEXT |
			      (depth == CAPTURE_MAX_DEPTH ? IS_FAR_CONTEXT : 0);
	else if (depth == CAPTURE_MAX_DEPTH && (flags & IN_CONTEXT))
		held.flags |= ONLY_SMALL;
	else if (depth == CAPTURE_MAX_DEPTH)
		return;
	enqueue_described(capture, held);
}

/* Queues the first `count` items of `items`, whose type's descriptor was the last one read. */
static void enqueue_items(struct capture *capture, struct task items, uint64_t count)
{
	if (!capture->descriptor.pointer_bytes || items.depth > CAPTURE_MAX_DEPTH)
		return;
	for (count = MIN(count, capture->program->limits.items); count; count--) {
		enqueue_described(capture, items);
		if (capture->descriptor.size >= (uint64_t)(items.end - items.at))
			break;
		items.at += capture->descriptor.size;
	}
}

/* Whether to follow a pointer to the type last read. Sets how that is followed in turn. */
static bool enters_pointer(const struct capture *capture, struct task *target)
{
	const struct go_descriptor *type = &capture->descriptor;

	if (go_descriptor_is_wrapper(type) && !(target->flags & IS_UNWRAPPED))
		target->flags |= IS_UNWRAPPED;
	else
		target->flags &= ~FOLLOWS_POINTERS;
	return !(target->flags & ONLY_SMALL) || type->size <= LARGEST_SMALL;
}

/* The items of a slice or an array, or the one that a pointer points at. */
static void follow_elements(struct capture *capture, const struct task *task, enum go_kind kind)
{
	const struct capture_program *program = capture->program;
	struct task items = *task;
	uint64_t count = 1;

	items.type = read_word(capture, task->type + program->descriptors.element);
	if (kind == GO_KIND_ARRAY)
		count = read_word(capture, task->type + program->descriptors.array_length);
	if (!read_descriptor(capture, items.type))
		return;
	if (kind != GO_KIND_ARRAY) {
		uint64_t size = capture->descriptor.size;

		if (kind == GO_KIND_SLICE && size <= program->limits.bytes)
			count = size == 1 ? program->limits.string : program->limits.items;
		if (kind == GO_KIND_SLICE)
			count = MIN(count, word_at(capture, task->at + WORD));
		else if (!enters_pointer(capture, &items))
			return;
		items.at = follow(capture, task->at, count * MIN(size, program->limits.bytes));
		items.end = capture->used;
		items.depth += kind == GO_KIND_SLICE;
	}
	enqueue_items(capture, items, count);
}

/* Many a field is nil, and needs no turn in the queue. */
static void enqueue_field(struct capture *capture, const struct task *owner,
			  const struct pointer_field *field)
{
	uint32_t at = owner->at + field->offset, end = MIN(at + field->pointer_bytes, owner->end);
	struct task member = { .type = field->type,
			       .at = at,
			       .end = owner->end,
			       .kind = field->kind,
			       .depth = owner->depth,
			       .flags = owner->flags & ~(field->offset ? STARTS_CONTEXT : 0) };

	if ((member.flags & IS_FAR_CONTEXT) && field->offset && field->kind != GO_KIND_INTERFACE)
		return;
	/* In Go 1.20 a context with a deadline has the rest of itself behind a pointer. */
	if ((member.flags & (STARTS_CONTEXT | IS_UNWRAPPED)) == STARTS_CONTEXT &&
	    field->kind == GO_KIND_POINTER)
		member.flags |= FOLLOWS_POINTERS | IS_UNWRAPPED;
	while (at + WORD <= end && !word_at(capture, at))
		at += WORD;
	if (at + WORD <= end)
		enqueue(capture, member);
}

static void enqueue_fields(struct capture *capture, const struct task *task)
{
	const struct go_descriptor_layout *layout = &capture->program->descriptors;
	const struct known_struct *known = find_struct(layout, task->type);
	struct field_cursor rest = known ? known->rest : first_field(layout, task->type);
	struct pointer_field field;

	for (uint32_t i = 0; known && i < known->count; i++)
		enqueue_field(capture, task, &known->fields[i]);
	while (rest.count && next_pointer_field(layout, &rest, task->end - task->at, &field))
		enqueue_field(capture, task, &field);
}

/* One value that an interface holds, or a part of one: only its descriptor tells its shape. */
static void follow_described(struct capture *capture, const struct task *task)
{
	const struct capture_program *program = capture->program;
	enum go_kind kind = task->kind;
	uint32_t words = (uint32_t)(task->end - task->at) / WORD;

	if (kind == GO_KIND_STRUCT)
		enqueue_fields(capture, task);
	else if (kind == GO_KIND_ARRAY || (kind == GO_KIND_SLICE && words >= 2) ||
		 (kind == GO_KIND_POINTER && words && (task->flags & FOLLOWS_POINTERS)))
		follow_elements(capture, task, kind);
	else if (kind == GO_KIND_STRING && words >= 2)
		follow_slice(capture, task->at, 1, program->limits.string);
	else if (kind == GO_KIND_INTERFACE && words >= 2)
		follow_interface(capture, task->at,
				 read_word(capture, task->type + program->descriptors.method_count),
				 task->depth, task->flags);
	else if ((kind == GO_KIND_MAP || kind == GO_KIND_CHANNEL) && words)
		follow(capture, task->at, kind == GO_KIND_MAP ? WORD : 2 * WORD);
	else if (kind == GO_KIND_FUNC && words)
		follow_closure(capture, task->at);
}

/* Returns where the entries start; they end at capture->used. */
static uint32_t follow_map(struct capture *capture, const struct capture_step *step, uint32_t at)
{
	const struct capture_program *program = capture->program;
	const struct capture_map *layouts = (const void *)(program->steps + program->step_count);
	uint32_t start = follow(capture, at, WORD);

	if (capture->used - start != WORD)
		return capture->used;

	uint32_t room = (capture->queue - capture->used) / step->size;
	uint32_t size =
		step->size * copy_map_entries(&layouts[step->offset], word_at(capture, at),
					      capture->payload + capture->used,
					      MIN(word_at(capture, start), MIN(step->count, room)));

	capture->used = start - sizeof(struct capture_block);
	end_block(capture, at, WORD + size, WORD + size);
	return start + WORD;
}

static void follow_step(struct capture *capture, const struct capture_step *step, uint32_t at)
{
	struct task items = { .type = step->routine, .stride = step->size };

	if (step->code == CAPTURE_SLICE) {
		items.at = follow_slice(capture, at, step->size, step->count);
		items.end = capture->used;
	} else if (step->code == CAPTURE_POINTER) {
		items.at = add_block(capture, at, word_at(capture, at) + step->offset, step->size);
		items.end = capture->used;
	} else if (step->code == CAPTURE_ARRAY) {
		items.at = at;
		items.end = at + step->count * step->size;
	} else if (step->code == CAPTURE_INTERFACE) {
		follow_interface(capture, at, step->offset, 0, step->count ? STARTS_CONTEXT : 0);
	} else if (step->code == CAPTURE_MAP) {
		items.at = follow_map(capture, step, at);
		items.end = capture->used;
	} else if (step->code == CAPTURE_C_STRING) {
		follow_c_string(capture, at, step->count);
	} else if (step->code == CAPTURE_CLOSURE) {
		follow_closure(capture, at);
	} else if (word_at(capture, at)) {
		add_address(capture, at, CAPTURE_SYMBOL_ADDRESS, word_at(capture, at));
	}
	if (items.type)
		enqueue(capture, items);
}

static void follow_routine(struct capture *capture, const struct task *task)
{
	for (uint32_t item = task->at; item + task->stride <= task->end; item += task->stride)
		for (const struct capture_step *step = capture->program->steps + task->type;
		     step->code != CAPTURE_END; step++)
			follow_step(capture, step, item + step->at);
}

/* Flattened, because one frame takes less of the program's stack than a chain of them. */
static __attribute__((noinline, flatten)) size_t follow_all(const struct capture_program *program,
							    uint32_t routine, uint8_t *payload)
{
	struct capture capture;
	const struct task *task = (const struct task *)(payload + program->max_payload);

	capture.program = program;
	capture.payload = payload;
	capture.links = 0;
	capture.used = program->fixed_size;
	capture.queue = program->max_payload;
	enqueue(&capture, (struct task){ .type = routine,
					 .end = program->fixed_size,
					 .stride = program->fixed_size });
	while ((const uint8_t *)task > payload + capture.queue) {
		if ((--task)->depth)
			follow_described(&capture, task);
		else
			follow_routine(&capture, task);
	}
	return capture.used;
}

static void hold_element(uint64_t pair[2])
{
	struct go_descriptor type;

	if (pair[0] && !pair[1]) {
		pair[0] = 0;
		pair[1] = CAPTURE_DISCARDED;
	} else if (!pair[0] || !agent_read(&type, pair[0], sizeof(type)) ||
		   (go_descriptor_is_direct(&type) && !agent_read(&pair[1], pair[1], WORD))) {
		pair[0] = pair[1] = 0;
	}
}

static __attribute__((noinline)) void
change_pair(const struct capture_step *step, const struct registers *registers, uint8_t *payload)
{
	uint64_t *pair = (uint64_t *)(payload + step->at), first = *(const loose_word *)payload;

	if (step->code == CAPTURE_CHANNEL) {
		if (pair[0] && !agent_read(&pair[0], pair[0] + step->offset, WORD))
			pair[0] = 0;
	} else if (step->code == CAPTURE_KEEP) {
		keep_words(registers, step->offset, pair);
	} else if (step->code == CAPTURE_RECALL) {
		recall_words(registers, step->offset, pair);
	} else if (step->code == CAPTURE_CASE) {
		if (!pair[0] || (int64_t)first < 0 ||
		    !agent_read(pair, pair[0] + first * 2 * WORD, 2 * WORD))
			pair[0] = pair[1] = 0;
	} else if (step->code == CAPTURE_ELEMENT) {
		hold_element(pair);
	} else {
		if (step->offset && !agent_read(&first, first, WORD))
			first = 0;
		/* A count that is negative or too large says nothing of the buffer. */
		pair[1] = first <= pair[1] ? first : 0;
	}
}

size_t capture_run(const struct capture_program *program, const struct registers *registers,
		   uint8_t *payload)
{
	for (const struct capture_step *step = program->steps;; step++) {
		uint8_t *to = payload + step->at;

		if (step->code == CAPTURE_REGISTER) {
			*(loose_word *)to =
				*(const loose_word *)((const uint8_t *)registers + step->offset);
		} else if (step->code == CAPTURE_END) {
			return program->fixed_size;
		} else if (step->code == CAPTURE_STACK) {
			const volatile loose_word *from =
				(const loose_word *)(registers->general[REGISTER_STACK] +
						     step->offset);

			for (uint32_t done = 0; done < step->size; done += WORD)
				*(loose_word *)(to + done) = *from++;
		} else if (step->code == CAPTURE_CONSTANT) {
			*(loose_half *)to = step->offset;
		} else if (step->code == CAPTURE_FLOAT_STACK) {
			copy_float_stack(to, step->offset, step->size);
		} else if (step->code == CAPTURE_KEEP_REGISTER) {
			keep_words(registers, step->offset,
				   (const uint64_t[2]){ registers->general[step->offset / WORD] });
		} else if (step->code == CAPTURE_KEPT_REGISTER) {
			uint64_t words[2] = { 0 };

			recall_words(registers, step->offset, words);
			*(loose_word *)to = words[0];
		} else if (step->code <= CAPTURE_FILLED) {
			change_pair(step, registers, payload);
		} else {
			return follow_all(program, step - program->steps, payload);
		}
	}
}
