/*
 * The pclntab says where a traceback finds each word, which is where it is spilled. Which register
 * it comes in depends on whether it is a float, and only the function's code tells that.
 */
#include "utils/recording/capture/raw_words.h"

#include "utils/program/go/argument_layout.h"
#include "utils/recording/abi/go_entry.h"

struct placing {
	struct gc_argument_layout layout;
	struct place omitted;		     /* the parameter that the layout leaves out */
	bool has_omitted;		     /* there is one, and users wrote it */
	struct piece pieces[GC_MOST_LISTED]; /* one for each word; of size 0 where not known */
};

static const struct value_type *word_type(uint64_t size)
{
#define RAW(bytes)                                                                                 \
	[bytes] = { .kind = VALUE_HEX, .name = VALUE_RAW_NAME, .size = (bytes), .align = (bytes) }
	static const struct value_type words[] = { RAW(1), RAW(2), RAW(4), RAW(8) };
#undef RAW

	return &words[size];
}

bool is_raw_type(const struct value_type *type)
{
	return strcmp(type->name, VALUE_RAW_NAME) == 0;
}

static bool is_complete(const struct gc_argument_layout *layout)
{
	for (size_t i = 0; i < layout->parameter_count; i++)
		if (layout->parameters[i].is_cut)
			return false;
	return !layout->is_cut;
}

static const struct spill *spill_of(const struct spills *spills, struct gc_word word)
{
	for (size_t i = 0; i < spills->count; i++)
		if (spills->items[i].offset == word.offset && spills->items[i].size == word.size)
			return &spills->items[i];
	return NULL;
}

/* The omitted parameter has the registers before the first that is listed. */
static void place_omitted(struct placing *placing, const struct spills *spills,
			  const struct spill *first_listed)
{
	const struct gc_argument_layout *layout = &placing->layout;
	size_t count = first_listed ? (size_t)(first_listed - spills->items) : spills->count;
	bool is_sure = first_listed && layout->parameter_count && !layout->parameters[0].is_cut;

	/* With no register it is on the stack or has no size, and so has no words to show. */
	placing->omitted.is_known = count && (is_sure || is_complete(layout));
	for (size_t i = 0; i < count; i++) {
		const struct spill *spill = &spills->items[i];

		placing->omitted.is_known &=
			!i || spill->offset >= spill[-1].offset + spill[-1].size;
		place_add(&placing->omitted,
			  (struct piece){ PIECE_REGISTER, spill->from,
					  spill->offset - spills->items[0].offset, spill->size });
	}
}

/* Every register that holds an argument is spilled, above the arguments that come on the stack. */
static void place_by_spills(struct placing *placing, const struct spills *spills)
{
	const struct gc_argument_layout *layout = &placing->layout;
	const struct spill *first_listed = NULL;
	bool is_cut_before = false;

	for (size_t i = 0, parameter = 0; i < layout->word_count; i++) {
		struct gc_word word = layout->words[i];
		const struct spill *spill = spill_of(spills, word);

		while (!first_listed && i >= (size_t)layout->parameters[parameter].first +
							layout->parameters[parameter].count)
			is_cut_before |= layout->parameters[parameter++].is_cut;
		if (spill)
			placing->pieces[i] =
				(struct piece){ PIECE_REGISTER, spill->from, 0, word.size };
		else if (word.offset + word.size <= spills->items[0].offset)
			placing->pieces[i] = (struct piece){ PIECE_STACK,
							     FIRST_STACK_ARGUMENT +
								     GC_ARGUMENT_GAP + word.offset,
							     0, word.size };
		first_listed = first_listed ? first_listed : spill;
	}
	if (placing->has_omitted && !is_cut_before)
		place_omitted(placing, spills, first_listed);
}

/* A function that reads as many general registers as it has words has all of them there. */
static void place_by_use(struct placing *placing, struct machine_code code)
{
	const struct gc_argument_layout *layout = &placing->layout;
	size_t omitted = layout->omits_one_word;

	if (!is_complete(layout) || (layout->omission != GC_OMITS_NOTHING && !omitted) ||
	    go_least_registers(code) != omitted + layout->word_count)
		return;
	for (size_t i = 0; i < layout->word_count; i++)
		placing->pieces[i] =
			(struct piece){ PIECE_REGISTER, go_argument_register(omitted + i), 0,
					layout->words[i].size };
}

static struct slot slot_of(struct place place, bool is_aggregate, bool is_cut,
			   struct type_pool *pool)
{
	const struct piece *last = place.count ? &place.pieces[place.count - 1] : NULL;
	struct slot slot = { "", &unknown_value_type, place };

	if (!last && is_cut)
		return slot;
	if (last && !is_aggregate) {
		slot.type = word_type(last->size);
		return slot;
	}

	struct value_type *type =
		type_pool_add(pool, VALUE_STRUCT, last ? last->offset + last->size : 0, NULL);
	struct value_member *members =
		type_pool_keep(pool, xcalloc(place.count + 1, sizeof(*members)));

	for (size_t i = 0; i < place.count; i++)
		members[i] = (struct value_member){ .name = "",
						    .type = word_type(place.pieces[i].size),
						    .offset = place.pieces[i].offset };
	/* A field past the end is shown as left out. */
	members[place.count] =
		(struct value_member){ .name = "", .type = word_type(1), .offset = type->size };
	type->name = VALUE_RAW_NAME;
	type->members = members;
	type->member_count = place.count + is_cut;
	slot.type = type;
	return slot;
}

static struct slot listed_slot(const struct placing *placing, const struct gc_parameter *parameter,
			       struct type_pool *pool)
{
	const struct gc_word *words = &placing->layout.words[parameter->first];
	struct place place = { .is_known = true };

	for (size_t i = 0; i < parameter->count; i++) {
		struct piece piece = placing->pieces[parameter->first + i];

		place.is_known &= piece.size != 0;
		piece.offset = words[i].offset - words[0].offset;
		piece.size = words[i].size;
		place_add(&place, piece);
	}
	return slot_of(place, parameter->is_aggregate, parameter->is_cut, pool);
}

static struct slot omitted_slot(const struct placing *placing, struct type_pool *pool)
{
	struct place place = placing->omitted;

	if (placing->layout.omits_one_word)
		place = (struct place){ .is_known = true,
					.count = 1,
					.pieces = { { PIECE_REGISTER, go_argument_register(0), 0,
						      VALUE_WORD } } };
	return place.is_known ? slot_of(place, place.count > 1, false, pool)
			      : (struct slot){ .name = "", .type = &unknown_value_type };
}

void raw_words_read(struct binary *binary, const struct code_function *function,
		    struct type_pool *pool, struct prototype *prototype)
{
	struct placing placing = { 0 };
	const struct gc_argument_layout *layout = &placing.layout;
	struct machine_code code = binary_code(binary, function->address, function->size);
	struct spills spills;

	if (!code.bytes || !gc_argument_layout_read(binary, function, &placing.layout))
		return;
	placing.has_omitted =
		layout->omission == GC_OMITS_PARAMETER || layout->omission == GC_OMITS_RECEIVER;
	/* A function that uses none of its registers spills none, wherever its arguments are. */
	if (go_read_spills(code, &spills) && spills.count && gc_grows_stack(binary, spills.callee))
		place_by_spills(&placing, &spills);
	else
		place_by_use(&placing, code);
	if (placing.has_omitted)
		vector_push(&prototype->arguments, omitted_slot(&placing, pool));
	for (size_t i = layout->omission == GC_OMITS_RECEIVER; i < layout->parameter_count; i++)
		vector_push(&prototype->arguments,
			    listed_slot(&placing, &layout->parameters[i], pool));
	prototype->is_variadic = layout->is_cut;
}
