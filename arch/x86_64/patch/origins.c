/* Follows a register back along every path, through the few instructions that make addresses. */
#include "patch/origins.h"

#define MAX_DEPTH 10
#define MAX_WRITERS 128
#define MAX_EVALUATIONS 200
/* rax, rcx, rdx, rsi, rdi and r8 to r11 */
#define CALLS_DESTROY 0x0fc7

enum opcode {
	ADD_TO_OPERAND = 0x01,
	ADD_TO_REGISTER = 0x03,
	ADD_TO_RAX = 0x05,
	XOR = 0x31,
	POP = 0x58,
	LOAD_SIGNED = 0x63,
	WITH_IMMEDIATE = 0x81,
	WITH_SHORT_IMMEDIATE = 0x83,
	STORE = 0x89,
	LOAD = 0x8b,
	LOAD_ADDRESS = 0x8d,
	EXTEND_RAX = 0x98,
	SET_REGISTER = 0xb8,
	SET_OPERAND = 0xc7,
	MOVE_IF = 0x0f40,
};

struct search {
	struct body *body;
	unsigned depth, evaluations_left;
	uint32_t under_way[MAX_DEPTH]; /* the writer that is being evaluated at each depth */
	/*
	 * In a sum, one path that gives a constant is enough: others may only seem to lead here,
	 * past a call that never returns. The table's entries will show whether it was the right
	 * one.
	 */
	bool is_in_sum;
};

struct writers {
	uint32_t items[MAX_WRITERS];
	size_t count;
	bool includes_caller, is_incomplete;
};

static const struct origin pointer = { .kind = ORIGIN_POINTER };
static const struct origin computed = { .kind = ORIGIN_COMPUTED };

static struct origin constant(uint64_t number)
{
	return (struct origin){ .kind = ORIGIN_CONSTANT, .constant = number };
}

static void visit(struct body *body, uint32_t index)
{
	if (body->code.items[index].marks & VISITED)
		return;
	body->code.items[index].marks |= VISITED;
	vector_push(&body->pending, index);
}

static void visit_predecessors(struct body *body, uint32_t index, bool *has_visited_jumps)
{
	const struct instruction *code = body->code.items;
	bool is_fallen_into =
		index && falls_through(&code[index - 1]) &&
		code[index - 1].address + code[index - 1].shape.size == code[index].address;

	if (is_fallen_into)
		visit(body, index - 1);
	for (uint32_t source = code[index].first_source; source != NONE;
	     source = code[source].next_source)
		visit(body, source);

	/* Without a map, a case of a switch is known by nothing else leading to it. */
	bool is_case = (code[index].marks & REACHED_INDIRECTLY) ||
		       (index && !is_fallen_into && code[index].first_source == NONE &&
			code[index].shape.operation != OP_NOP);

	if (!is_case || *has_visited_jumps)
		return;
	*has_visited_jumps = true;
	vector_for_each(jump, &body->indirect_jumps)
		visit(body, *jump);
}

/* The instructions that may be the last to write the register before `user`, nearest first. */
static struct writers find_writers(struct body *body, uint32_t user, unsigned number)
{
	struct writers writers = { .includes_caller = !user };
	bool has_visited_jumps = false;

	body->pending.count = 0;
	visit_predecessors(body, user, &has_visited_jumps);
	for (size_t i = 0; i < body->pending.count; i++) {
		uint32_t index = body->pending.items[i];
		const struct instruction *instruction = &body->code.items[index];

		if (!((is_call(instruction) ? CALLS_DESTROY : instruction->shape.writes) >> number &
		      1)) {
			writers.includes_caller |= !index;
			visit_predecessors(body, index, &has_visited_jumps);
		} else if (writers.count < MAX_WRITERS) {
			writers.items[writers.count++] = index;
		} else {
			writers.is_incomplete = true;
			break;
		}
	}
	vector_for_each(index, &body->pending)
		body->code.items[*index].marks &= ~(uint32_t)VISITED;
	return writers;
}

static bool is_whole(struct origin origin)
{
	return origin.kind == ORIGIN_CONSTANT || origin.kind == ORIGIN_POINTER ||
	       (origin.kind == ORIGIN_ENTRY && origin.entry_size == 8 && !origin.constant);
}

/* A smaller number is rather the first value of an index. */
static bool may_be_base(const struct search *search, struct origin origin)
{
	const struct binary_info *info = binary_info(search->body->binary);
	const uint64_t headers = 0x1000;

	return origin.kind == ORIGIN_CONSTANT && origin.constant >= info->start + headers &&
	       origin.constant < info->end;
}

static struct origin either(const struct search *search, struct origin a, struct origin b)
{
	if (a.kind == ORIGIN_NONE || b.kind == ORIGIN_NONE)
		return a.kind == ORIGIN_NONE ? b : a;
	if (a.kind == b.kind && a.constant == b.constant && a.table == b.table &&
	    a.entry_size == b.entry_size)
		return a;
	if (search->is_in_sum && (may_be_base(search, a) || may_be_base(search, b)))
		return may_be_base(search, a) ? a : b;
	return is_whole(a) && is_whole(b) ? pointer : computed;
}

static struct origin sum(struct origin a, struct origin b)
{
	struct origin other = a.kind == ORIGIN_CONSTANT ? b : a;
	struct origin total =
		a.kind == ORIGIN_CONSTANT || b.kind == ORIGIN_CONSTANT ? other : computed;

	if (total.kind != ORIGIN_CONSTANT && total.kind != ORIGIN_ENTRY)
		total = computed;
	total.constant = a.constant + b.constant;
	return total;
}

static struct operands operands_at(const struct body *body, uint32_t index)
{
	const struct instruction *instruction = &body->code.items[index];

	return operands_read(instruction->shape, instruction->bytes, instruction->address);
}

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_DEPTH
static struct origin of_register(struct search *search, uint32_t user, unsigned number);

static struct origin of_term(struct search *search, uint32_t user, unsigned number)
{
	bool was_in_sum = search->is_in_sum;

	if (number == NO_REGISTER)
		return constant(0);
	search->is_in_sum = true;

	struct origin origin = of_register(search, user, number);

	search->is_in_sum = was_in_sum;
	return origin;
}

static struct origin of_address(struct search *search, uint32_t user,
				const struct operands *operands)
{
	bool is_scaled = operands->index != NO_REGISTER && operands->scale > 1;

	return sum(sum(of_term(search, user, operands->base), constant(operands->displacement)),
		   is_scaled ? computed : of_term(search, user, operands->index));
}

/* Whatever the function stores in this slot of its frame, on any path. */
static struct origin of_slot(struct search *search, const struct operands *slot)
{
	struct origin origin = { 0 };

	for (uint32_t i = 0; i < search->body->code.count; i++) {
		if (!(search->body->code.items[i].shape.flags & (ON_STACK | USES_FRAME_POINTER)))
			continue;

		struct operands store = operands_at(search->body, i);

		if (store.opcode == STORE && store.is_wide && store.base == slot->base &&
		    store.index == NO_REGISTER && store.displacement == slot->displacement)
			origin = either(search, origin, of_register(search, i, store.reg));
	}
	return origin.kind == ORIGIN_NONE ? pointer : origin;
}

/* The operand that the ModRM byte describes, of 4 or 8 bytes. */
static struct origin of_operand(struct search *search, uint32_t user,
				const struct operands *operands, unsigned size)
{
	struct origin unknown = size == 8 ? pointer : computed;
	bool is_in_frame = operands->base == REGISTER_RSP ||
			   (operands->base == REGISTER_RBP && search->body->has_frame_pointer);
	size_t available = 0;

	if (!operands->is_memory)
		return of_register(search, user, operands->base);
	if (operands->has_segment)
		return unknown;
	if (is_in_frame)
		return size == 8 && operands->index == NO_REGISTER ? of_slot(search, operands)
								   : unknown;

	struct origin address = of_address(search, user, operands);

	if (address.kind == ORIGIN_CONSTANT || !address.constant ||
	    !binary_bytes(search->body->binary, address.constant, &available))
		return unknown;
	return (struct origin){ .kind = ORIGIN_ENTRY,
				.table = address.constant,
				.entry_size = size };
}

static struct origin of_addition(struct search *search, uint32_t index,
				 const struct operands *operands)
{
	return sum(of_term(search, index, operands->reg),
		   operands->is_memory ? of_operand(search, index, operands, 8)
				       : of_term(search, index, operands->base));
}

static struct origin of_result(struct search *search, uint32_t index, unsigned number)
{
	struct operands operands = operands_at(search->body, index);
	unsigned size = operands.is_wide ? 8 : 4;
	unsigned opcode = operands.opcode;

	if (is_call(&search->body->code.items[index]))
		return pointer;
	/* Out of an empty frame comes the return address, and a jump to that is no tail call. */
	if ((opcode & ~7U) == POP)
		return binary_frame_state(search->body->binary,
					  search->body->code.items[index].address) == FRAME_IN_USE
			       ? pointer
			       : computed;
	if ((opcode & ~7U) == SET_REGISTER || opcode == SET_OPERAND)
		return constant(operands.is_wide ? operands.immediate
						 : (uint32_t)operands.immediate);
	if ((opcode & ~15U) == MOVE_IF)
		return either(search, of_register(search, index, number),
			      of_operand(search, index, &operands, size));
	switch (opcode) {
	case LOAD:
		return of_operand(search, index, &operands, size);
	case LOAD_SIGNED:
		return of_operand(search, index, &operands, 4);
	case STORE:
		return of_register(search, index, operands.reg);
	case EXTEND_RAX:
		return of_register(search, index, number);
	case LOAD_ADDRESS:
		return of_address(search, index, &operands);
	case ADD_TO_OPERAND:
	case ADD_TO_REGISTER:
		return operands.is_wide ? of_addition(search, index, &operands) : computed;
	case ADD_TO_RAX:
	case WITH_IMMEDIATE:
	case WITH_SHORT_IMMEDIATE:
		/* The register field chooses the operation, and 0 is addition. */
		return operands.reg
			       ? computed
			       : sum(of_term(search, index, number), constant(operands.immediate));
	case XOR:
		return operands.reg == operands.base ? constant(0) : computed;
	default:
		return computed;
	}
}

/* A value that only comes round a loop to its own writer adds no origin. */
static bool is_under_way(const struct search *search, uint32_t writer)
{
	for (unsigned depth = 0; depth + 1 < search->depth; depth++)
		if (search->under_way[depth] == writer)
			return true;
	return false;
}

/* The writer that loads the address of a table of this function's cases, or NONE. */
static uint32_t writer_of_table(const struct body *body, const struct writers *writers)
{
	for (size_t i = 0; i < writers->count; i++) {
		const struct instruction *writer = &body->code.items[writers->items[i]];
		size_t available = 0;
		int32_t first = 0;

		if (!(writer->shape.flags & PC_RELATIVE) || !(writer->shape.flags & ONLY_ADDRESS))
			continue;

		uint64_t table = instruction_target(writer);
		const uint8_t *entries = binary_bytes(body->binary, table, &available);

		if (available >= sizeof(first) && memcpy(&first, entries, sizeof(first)) &&
		    body_index_at(body, table + (uint64_t)(int64_t)first) != NONE)
			return writers->items[i];
	}
	return NONE;
}

static struct origin of_register(struct search *search, uint32_t user, unsigned number)
{
	if (search->depth == MAX_DEPTH || !search->evaluations_left || number == REGISTER_RSP)
		return computed;
	search->evaluations_left--;

	struct writers writers = find_writers(search->body, user, number);
	uint32_t table = search->is_in_sum ? writer_of_table(search->body, &writers) : NONE;
	struct origin origin = { 0 };

	if (table != NONE)
		return of_result(search, table, number);
	search->depth++;
	for (size_t i = 0; i < writers.count; i++) {
		if (is_under_way(search, writers.items[i]))
			continue;
		search->under_way[search->depth - 1] = writers.items[i];
		origin = either(search, origin, of_result(search, writers.items[i], number));
	}
	if (writers.includes_caller)
		origin = either(search, origin, pointer);
	search->depth--;
	return writers.is_incomplete ? either(search, origin, computed) : origin;
}
// NOLINTEND(misc-no-recursion)

struct origin origin_of_jump(struct body *body, uint32_t jump, const struct operands *operands)
{
	struct search search = { .body = body, .evaluations_left = MAX_EVALUATIONS };

	return of_operand(&search, jump, operands, 8);
}
