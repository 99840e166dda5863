/* Plans the capture of what a channel operation passes, and of what a Read puts in its buffer. */
#include "utils/recording/capture/operands.h"

#include <xxhash.h>

#include "utils/program/go/runtime.h"
#include "utils/program/go/values.h"
#include "utils/trace/values/signature.h"

static void add_pair(slot_list *slots, const char *name, struct value_type type, struct place place,
		     struct type_pool *pool)
{
	type.size = 2 * VALUE_WORD;
	place.is_known = true;
	vector_push(slots, (struct slot){ name, type_pool_copy(pool, &type, sizeof(type)), place });
}

/* The result is fetched through the two words that the entry keeps. */
static void add_late_pair(slot_list values[2], const char *const names[2], struct value_type type,
			  struct place place, struct type_pool *pool)
{
	struct value_type kept = { .kind = VALUE_STRUCT, .name = "", .source = type.source };

	kept.source.steps = SOURCE_KEEP | (type.source.steps & SOURCE_CHANNEL);
	add_pair(&values[0], names[0], kept, place, pool);
	type.source.steps = SOURCE_RECALL | (type.source.steps & ~SOURCE_CHANNEL);
	add_pair(&values[1], names[1], type, (struct place){ 0 }, pool);
}

static const struct value_type *target_of(const struct value_type *pointer)
{
	return pointer->element ? pointer->element : &unknown_value_type;
}

/* gccgo's runtime is a library, of which only DWARF tells. */
static bool find_element_type(struct binary *binary, const struct value_type *channel,
			      uint64_t *offset)
{
	struct value_member field;

	if (!value_type_find_field(target_of(channel), GO_CHANNEL_ELEMENT_TYPE,
				   strlen(GO_CHANNEL_ELEMENT_TYPE), &field))
		return gc_channel_element_type(binary, offset);
	*offset = field.offset;
	return true;
}

/* Of two words. */
static struct place joined_place(struct place first, const struct place *second)
{
	struct piece piece = second->pieces[0];

	piece.offset = VALUE_WORD;
	place_add(&first, piece);
	return first;
}

static void add_select_operands(struct dwarf_types *types, struct binary *binary,
				struct value_type any, slot_list values[2])
{
	const struct slot *cases = values[0].items, *sends = NULL;
	const struct value_type *pair = cases ? target_of(cases->type) : &unknown_value_type;
	struct value_type kept = { .kind = VALUE_STRUCT, .name = "", .source = any.source };
	uint64_t offset;

	vector_for_each(argument, &values[0])
		if (strcmp(argument->name, GO_SELECT_SENDS) == 0 && argument->place.count == 1)
			sends = argument;
	if (!sends || pair->size != 2 * VALUE_WORD || pair->member_count != 2 ||
	    cases->place.count != 1 || values[1].count != 2 ||
	    values[1].items[0].type->kind != VALUE_SIGNED ||
	    !find_element_type(binary, dwarf_type_afresh(types, pair->members[0].type), &offset))
		return;
	add_late_pair(values, (const char *[]){ OPERAND_SELECTING, OPERAND_SELECTING }, kept,
		      joined_place(cases->place, &sends->place), types->pool);
	any.source.steps = SOURCE_RECALL | SOURCE_CASE | SOURCE_CHANNEL | SOURCE_ELEMENT;
	any.source.offset = offset;
	add_pair(&values[1], OPERAND_SELECTED, any, (struct place){ 0 }, types->pool);
}

static void add_channel_operands(struct binary *binary, enum go_channel_operation operation,
				 struct value_type any, enum convention convention,
				 slot_list values[2], struct type_pool *pool)
{
	const struct value_type *channel = type_pool_add(pool, VALUE_CHANNEL, VALUE_WORD, NULL);
	struct slot words[2] = { { .name = OPERAND_CHANNEL, .type = channel },
				 { .name = "", .type = channel } };
	uint64_t offset;

	if (!find_element_type(binary, values[0].count ? values[0].items[0].type : channel,
			       &offset))
		return;
	abi_place(convention, &(struct prototype){ .arguments = { words, 2, 2 } });
	vector_push(&values[0], words[0]);

	struct place both = joined_place(words[0].place, &words[1].place);

	any.source.steps = SOURCE_CHANNEL | SOURCE_ELEMENT;
	any.source.offset = offset;
	if (operation == GO_SENDS)
		add_pair(&values[0], OPERAND_SENT, any, both, pool);
	else if (operation == GO_RECEIVES)
		add_late_pair(values, (const char *[]){ OPERAND_RECEIVING, OPERAND_RECEIVED }, any,
			      both, pool);
}

/* By convention these fill their one []byte from its start, and return how far. */
static bool is_named_as_reader(const char *symbol)
{
	static const char *const names[] = { "Read",	 "ReadAt",	"ReadFull", "ReadAtLeast",
					     "ReadFrom", "ReadFromUDP", "Pread" };
	const char *dot = strrchr(symbol, '.');

	for (size_t i = 0; dot && i < COUNT_OF(names); i++)
		if (strcmp(dot + 1, names[i]) == 0)
			return true;
	return false;
}

static void add_buffer_operands(struct value_source source, slot_list values[2], bool is_method,
				struct type_pool *pool)
{
	const struct slot *buffer = NULL;

	if (values[1].count < 2)
		return;

	/* gccgo returns so many words in memory. */
	const struct value_type *count = values[1].items[0].type;
	const struct value_type *error = vector_last(&values[1])->type;

	source.offset = count->kind == VALUE_REFERENCE && !count->extent;
	if (source.offset) {
		count = target_of(count);
		error = target_of(error);
	}
	if (count->kind != VALUE_SIGNED || count->size != VALUE_WORD ||
	    error->kind != VALUE_INTERFACE)
		return;
	vector_for_each(argument, &values[0]) {
		if (!value_type_is_bytes(argument->type) ||
		    (is_method && argument == values[0].items))
			continue;
		if (buffer)
			return;
		buffer = argument;
	}
	if (!buffer)
		return;

	struct value_type type = *buffer->type;

	type.source = source;
	type.source.steps = SOURCE_FILLED;
	add_late_pair(values, (const char *[]){ OPERAND_READING, OPERAND_READ }, type,
		      buffer->place, pool);
}

void operands_add(struct dwarf_types *types, struct binary *binary, const char *symbol,
		  enum convention convention, slot_list values[2])
{
	enum go_channel_operation operation = go_channel_operation_of(symbol);
	struct value_type any = { .kind = VALUE_INTERFACE,
				  .name = "",
				  .source.tag = XXH3_64bits(symbol, strlen(symbol)) };

	if (operation == GO_SELECTS)
		add_select_operands(types, binary, any, values);
	else if (operation)
		add_channel_operands(binary, operation, any, convention, values, types->pool);
	else if (is_named_as_reader(symbol))
		add_buffer_operands(any.source, values,
				    strchr(symbol + go_package_length(symbol) + 1, '.'),
				    types->pool);
}
