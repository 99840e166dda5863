/* Lays out a payload for some values, and writes the capture program that fills it. */
#include "utils/recording/capture/program.h"

#include "utils/trace/values/go_records.h"

#define MAX_STEPS 2048
#define MAX_VISITS 65536
#define BLOCK sizeof(struct capture_block)
/* A payload has room for this many values of the largest size. */
#define VALUES_IN_PAYLOAD 16
#define SMALLEST_BUDGET 4096
/* An entry is two values, and must be searched for. */
#define ITEMS_FOR_AN_ENTRY 4

typedef VECTOR(struct capture_step) step_list;

struct builder {
	const struct capture_limits *limits;
	uint32_t budget;    /* of the payload */
	step_list routines; /* all but the first; a step's routine counts into these, from 1 */
	VECTOR(struct capture_map) maps;
	unsigned steps, visits;
};

static uint64_t add_follows(struct builder *builder, step_list *steps,
			    const struct value_type *type, uint64_t at, uint64_t captured);

static uint64_t captured_size(const struct builder *builder, const struct value_type *type)
{
	return MIN(type->size, MAX(builder->limits->bytes, go_summary_bytes(type)));
}

static uint64_t add_step(struct builder *builder, step_list *steps, struct capture_step step,
			 uint64_t room)
{
	vector_push(steps, step);
	builder->steps++;
	return room;
}

/* Gives the step a routine for its items, if they lead anywhere. Returns the room that needs. */
static uint64_t add_routine(struct builder *builder, struct capture_step *step,
			    const struct value_type *item)
{
	step_list steps = { 0 };
	uint64_t room = add_follows(builder, &steps, item, 0, step->size);

	if (!steps.count)
		return 0;
	step->routine = builder->routines.count + 1;
	vector_for_each(each, &steps)
		vector_push(&builder->routines, *each);
	add_step(builder, &builder->routines, (struct capture_step){ .code = CAPTURE_END }, 0);
	vector_free(&steps);
	return MIN(CAPTURE_TASK_SIZE + step->count * room, builder->budget);
}

/* A pointer to one item, or a slice of at most `count`. */
static uint64_t add_target(struct builder *builder, step_list *steps, struct capture_step step,
			   const struct value_type *item)
{
	step.size = captured_size(builder, item);
	if (!step.size || item->kind == VALUE_UNKNOWN)
		return 0;
	/* After an item that is cut, the next would not be where its type says. */
	if (step.size < item->size)
		step.count = 1;

	uint64_t room = BLOCK + step.size * step.count + add_routine(builder, &step, item);

	return add_step(builder, steps, step, room);
}

static uint64_t add_array(struct builder *builder, step_list *steps, const struct value_type *type,
			  uint64_t at, uint64_t captured)
{
	const struct value_type *item = type->element;
	struct capture_step step = { CAPTURE_ARRAY,
				     at,
				     MIN(item->size, captured),
				     MIN(captured / item->size, builder->limits->items),
				     0,
				     0 };
	uint64_t whole = (uint64_t)step.count * step.size,
		 room = step.count ? add_routine(builder, &step, item) : 0;

	if (room)
		add_step(builder, steps, step, 0);
	if (step.count < builder->limits->items)
		room += add_follows(builder, steps, item, at + whole, captured - whole);
	return room;
}

static uint64_t add_map(struct builder *builder, step_list *steps, const struct value_type *type,
			uint64_t at)
{
	struct capture_step step = {
		.code = CAPTURE_MAP,
		.at = at,
		.size = type->map->entry_size,
		.count = (builder->limits->items + ITEMS_FOR_AN_ENTRY - 1) / ITEMS_FOR_AN_ENTRY,
		.offset = builder->maps.count,
	};

	vector_push(&builder->maps, *type->map);

	uint64_t room = BLOCK + VALUE_WORD + (uint64_t)step.size * step.count +
			add_routine(builder, &step, type->element);

	return add_step(builder, steps, step, room);
}

static uint64_t add_pointer(struct builder *builder, step_list *steps,
			    const struct value_type *type, uint64_t at)
{
	const struct capture_limits *limits = builder->limits;
	struct capture_step step = { .code = CAPTURE_POINTER, .at = at, .count = 1 };

	if (type->map)
		return add_map(builder, steps, type, at);
	switch (type->kind) {
	case VALUE_ADDRESS:
		return type->element ? add_target(builder, steps, step, type->element) : 0;
	case VALUE_POINTER:
	case VALUE_REFERENCE:
		step.offset = type->kind == VALUE_REFERENCE ? type->extent : 0;
		return add_target(builder, steps, step, type->element);
	case VALUE_MAP:
	case VALUE_CHANNEL: /* each starts with its length; a channel goes on with its capacity */
		step.size = type->kind == VALUE_MAP ? VALUE_WORD : 2 * VALUE_WORD;
		return add_step(builder, steps, step, BLOCK + step.size);
	case VALUE_C_STRING:
		step.code = CAPTURE_C_STRING;
		step.count = limits->string + 1;
		return add_step(builder, steps, step, BLOCK + step.count);
	case VALUE_CLOSURE:
	case VALUE_SYMBOL:
		step.code = type->kind == VALUE_CLOSURE ? CAPTURE_CLOSURE : CAPTURE_SYMBOL;
		return add_step(builder, steps, step, BLOCK + VALUE_WORD);
	default:
		return 0;
	}
}

/* Follows what the first `captured` bytes of a value point to. Returns the room that may take. */
static uint64_t add_follows(struct builder *builder, step_list *steps,
			    const struct value_type *type, uint64_t at, uint64_t captured)
{
	const struct capture_limits *limits = builder->limits;
	uint64_t room = 0;

	captured = MIN(captured, type->size);
	if (captured < VALUE_WORD || builder->steps > MAX_STEPS || ++builder->visits > MAX_VISITS)
		return 0;
	if (type->kind == VALUE_ARRAY)
		return add_array(builder, steps, type, at, captured);
	for (size_t i = 0; type->kind == VALUE_STRUCT && i < type->member_count; i++) {
		const struct value_member *member = &type->members[i];

		if (member->offset < captured)
			room += add_follows(builder, steps, member->type, at + member->offset,
					    captured - member->offset);
	}
	if (value_kind_is_pointer(type->kind))
		return add_pointer(builder, steps, type, at);
	if (captured < 2 * VALUE_WORD)
		return room;
	if (type->kind == VALUE_STRING || value_type_is_bytes(type))
		return add_step(builder, steps,
				(struct capture_step){ CAPTURE_SLICE, at, 1, limits->string, 0, 0 },
				BLOCK + limits->string);
	if (type->kind == VALUE_SLICE)
		return add_target(
			builder, steps,
			(struct capture_step){ CAPTURE_SLICE, at, 0, limits->items, 0, 0 },
			type->element);
	if (type->kind == VALUE_INTERFACE)
		return add_step(builder, steps,
				(struct capture_step){ CAPTURE_INTERFACE, at, 0,
						       go_type_is_context(type), 0, type->extent },
				builder->budget);
	return room;
}

/* Each step may write past its piece, so they go in the order of their offsets. */
static void add_copies(step_list *steps, struct place place, const struct parameter *parameter)
{
	place_narrow(&place, 0, parameter->size);
	for (const struct piece *piece = place.pieces; piece < place.pieces + place.count;
	     piece++) {
		struct capture_step step = {
			CAPTURE_STACK, parameter->at + piece->offset, piece->size, 0, 0, piece->from
		};

		if (piece->source == PIECE_FLOAT_STACK)
			step.code = CAPTURE_FLOAT_STACK;
		if (piece->source == PIECE_KEPT)
			step.code = CAPTURE_KEPT_REGISTER;
		if (piece->source != PIECE_REGISTER && piece->source != PIECE_CONSTANT) {
			vector_push(steps, step);
			continue;
		}

		bool is_constant = piece->source == PIECE_CONSTANT;
		unsigned unit = is_constant ? sizeof(step.offset) : VALUE_WORD;

		step.code = is_constant ? CAPTURE_CONSTANT : CAPTURE_REGISTER;
		for (uint64_t done = 0; done < piece->size; done += unit, step.at += unit) {
			step.offset = is_constant ? piece->from >> 8 * done : piece->from + done;
			vector_push(steps, step);
		}
	}
}

static void add_source(step_list *steps, const struct parameter *parameter)
{
	const struct value_source *source = &parameter->type->source;
	const struct {
		enum source_step step;
		enum capture_code code;
		uint32_t offset;
	} order[] = {
		{ SOURCE_RECALL, CAPTURE_RECALL, source->tag },
		{ SOURCE_CASE, CAPTURE_CASE, 0 },
		{ SOURCE_CHANNEL, CAPTURE_CHANNEL, source->offset },
		{ SOURCE_KEEP, CAPTURE_KEEP, source->tag },
		{ SOURCE_ELEMENT, CAPTURE_ELEMENT, 0 },
		{ SOURCE_FILLED, CAPTURE_FILLED, source->offset },
	};

	for (size_t i = 0; i < COUNT_OF(order) && parameter->size == 2 * VALUE_WORD; i++)
		if (source->steps & order[i].step)
			vector_push(steps, (struct capture_step){ .code = order[i].code,
								  .at = parameter->at,
								  .offset = order[i].offset });
}

static void describe_steps(struct capture_program *program, size_t copies)
{
	for (const struct capture_step *step = program->steps; step < program->steps + copies;
	     step++) {
		program->needs_vectors |=
			step->code == CAPTURE_REGISTER && register_is_vector(step->offset);
		program->is_flat &= step->code == CAPTURE_REGISTER || step->code == CAPTURE_STACK ||
				    step->code == CAPTURE_CONSTANT;
	}
	for (const struct capture_step *step = program->steps + copies; step->code != CAPTURE_END;
	     step++) {
		program->follows = true;
		program->is_flat &= !step->routine &&
				    (step->code == CAPTURE_SLICE || step->code == CAPTURE_POINTER ||
				     step->code == CAPTURE_INTERFACE);
	}
}

static struct capture_program *assemble(struct builder *builder, step_list *steps)
{
	vector_push(steps, (struct capture_step){ .code = CAPTURE_END });

	size_t first = steps->count;

	vector_for_each(step, &builder->routines)
		vector_push(steps, *step);

	size_t maps = builder->maps.count * sizeof(*builder->maps.items);
	size_t size = ALIGN_UP(sizeof(struct capture_program) +
				       steps->count * sizeof(*steps->items) + maps,
			       VALUE_WORD);
	struct capture_program *program = xcalloc(1, size);

	program->size = size;
	program->step_count = steps->count;
	if (maps)
		memcpy(program->steps + steps->count, builder->maps.items, maps);
	for (size_t i = 0; i < steps->count; i++) {
		program->steps[i] = steps->items[i];
		if (program->steps[i].routine)
			program->steps[i].routine += first - 1;
	}
	return program;
}

static uint32_t budget_of(const struct capture_limits *limits)
{
	uint64_t largest = MAX(MAX(limits->string, limits->bytes), limits->items * 2 * VALUE_WORD);

	return MIN(MAX(largest * VALUES_IN_PAYLOAD, SMALLEST_BUDGET), CAPTURE_MAX_PAYLOAD);
}

const struct capture_program *program_build(const slot_list *slots,
					    const struct program_settings *settings,
					    struct type_pool *pool,
					    struct parameter_list *parameters)
{
	if (!slots->count && !settings->kept)
		return NULL;

	struct builder builder = { .limits = &settings->limits,
				   .budget = budget_of(&settings->limits) };
	struct parameter *items = type_pool_keep(pool, xcalloc(slots->count + 1, sizeof(*items)));
	step_list steps = { 0 };
	uint64_t fixed = 0, room = 0;

	for (size_t i = 0; i < slots->count; i++) {
		const struct slot *slot = &slots->items[i];
		uint64_t size =
			slot->type->kind == VALUE_UNKNOWN ? 0 : captured_size(&builder, slot->type);

		items[i] = (struct parameter){
			slot->name, slot->type, fixed,
			MIN(size, ALIGN_DOWN(builder.budget / 4 * 3, VALUE_WORD) - fixed)
		};
		add_copies(&steps, slot->place, &items[i]);
		add_source(&steps, &items[i]);
		fixed += ALIGN_UP(items[i].size, VALUE_WORD);
	}
	/* An empty payload would mean that nothing was captured. */
	if (!steps.count)
		add_copies(&steps,
			   (struct place){ .count = 1,
					   .pieces = { { PIECE_CONSTANT, 0, 0, VALUE_WORD } } },
			   &(struct parameter){ .size = VALUE_WORD });
	if (settings->kept)
		vector_push(&steps, (struct capture_step){ .code = CAPTURE_KEEP_REGISTER,
							   .offset = settings->kept->from });
	*parameters = (struct parameter_list){ items, slots->count, MAX(fixed, VALUE_WORD), 0 };

	size_t copies = steps.count;

	for (size_t i = 0; i < slots->count; i++)
		room += add_follows(&builder, &steps, items[i].type, items[i].at, items[i].size);

	struct capture_program *program = type_pool_keep(pool, assemble(&builder, &steps));

	program->fixed_size = parameters->fixed_size;
	program->limits = settings->limits;
	program->descriptors = settings->descriptors;
	room += program->fixed_size + (room ? CAPTURE_TASK_SIZE : VALUE_WORD);
	program->max_payload = MIN(ALIGN_UP(room, VALUE_WORD), builder.budget);
	program->is_flat = room <= program->max_payload;
	describe_steps(program, copies);
	vector_free(&steps);
	vector_free(&builder.routines);
	vector_free(&builder.maps);
	return program;
}

bool program_stores_addresses(const struct capture_program *program)
{
	for (size_t i = 0; program && i < program->step_count; i++) {
		enum capture_code code = program->steps[i].code;

		if (code == CAPTURE_INTERFACE || code == CAPTURE_CLOSURE || code == CAPTURE_SYMBOL)
			return true;
	}
	return false;
}
