/* Moves about in a payload by its types, and keeps the signatures that describe it. */
#include "utils/trace/values/value.h"

#include <math.h>

#include "utils/base/map.h"
#include "utils/trace/values/blocks.h"

/* Where the block for one pointer starts, if `opening` is that of the payload now open. */
struct block_slot {
	uint64_t opening : 48, start : 16;
};

struct value_decoder {
	attachment_lookup *lookup;
	const void *context;
	struct type_pool pool;
	struct map signatures, annotations, summaries;
	VECTOR(struct block_slot) slots; /* by origin */
	uint64_t opening;
	struct value_doubt doubt;
};

struct value_decoder *value_decoder_create(attachment_lookup *lookup, const void *context)
{
	struct value_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->lookup = lookup;
	decoder->context = context;
	return decoder;
}

void value_decoder_free(struct value_decoder *decoder)
{
	if (!decoder)
		return;
	type_pool_free(&decoder->pool);
	map_free(&decoder->signatures);
	map_free(&decoder->annotations);
	map_free(&decoder->summaries);
	vector_free(&decoder->slots);
	free(decoder);
}

static const struct signature *attached(struct value_decoder *decoder, enum attachment_kind kind,
					uint64_t key)
{
	static struct signature malformed;
	struct map *known =
		kind == ATTACHMENT_SIGNATURE ? &decoder->signatures : &decoder->annotations;
	const struct signature *signature = map_get_pointer(known, key);

	if (!signature) {
		struct bytes bytes = decoder->lookup(decoder->context, kind, key);

		if (!bytes.size)
			return NULL;
		signature = signature_decode(bytes, &decoder->pool);
		map_put_pointer(known, key, signature ? (void *)signature : &malformed);
	}
	return signature == &malformed ? NULL : signature;
}

const struct signature *value_decoder_signature(struct value_decoder *decoder, uint32_t function)
{
	return attached(decoder, ATTACHMENT_SIGNATURE, function);
}

struct value_doubt *value_decoder_doubt(struct value_decoder *decoder)
{
	return &decoder->doubt;
}

struct map *value_decoder_summaries(struct value_decoder *decoder)
{
	return &decoder->summaries;
}

bool payload_open(struct payload *payload, struct value_decoder *decoder,
		  const struct signature *signature, bool is_result, struct bytes bytes)
{
	if (!signature)
		return false;
	*payload =
		(struct payload){ decoder, signature,
				  is_result ? &signature->results : &signature->arguments, bytes };

	struct payload_block block = { .end = payload->parameters->fixed_size };

	if (!bytes.size || bytes.size < block.end || bytes.size > CAPTURE_MAX_PAYLOAD)
		return false;
	decoder->opening++;
	while (decoder->slots.count < bytes.size)
		vector_push(&decoder->slots, (struct block_slot){ 0 });
	for (uint32_t start = block.end; block_next(bytes, &block); start = block.end)
		decoder->slots.items[block.origin] = (struct block_slot){ decoder->opening, start };
	return true;
}

static bool find_block(struct value value, struct payload_block *block)
{
	const struct value_decoder *decoder = value.payload->decoder;

	if (value_captured(value) < VALUE_WORD ||
	    decoder->slots.items[value.at].opening != decoder->opening)
		return false;
	block->end = decoder->slots.items[value.at].start;
	return block_next(value.payload->bytes, block);
}

/* The part of `whole` that starts `offset` bytes into it. */
static struct value part_of(struct value whole, uint64_t offset, const struct value_type *type)
{
	uint32_t at = whole.at + MIN(offset, value_captured(whole));

	return (struct value){ whole.payload, type, at, at + MIN(type->size, whole.end - at), 0 };
}

struct value payload_value(const struct payload *payload, const struct parameter *parameter)
{
	struct value slot = { payload, NULL, parameter->at, parameter->at + parameter->size, 0 };

	return part_of(slot, 0, parameter->type);
}

bool value_is_captured(struct value value)
{
	switch (value.type->kind) {
	case VALUE_UNKNOWN:
		return true;
	case VALUE_STRING:
	case VALUE_SLICE:
	case VALUE_INTERFACE:
		return value_captured(value) >= 2 * VALUE_WORD;
	case VALUE_ARRAY:
	case VALUE_STRUCT:
	case VALUE_UNION:
		return value_captured(value) || !value.type->size;
	default:
		if (value.mask)
			return value_captured(value) * 8 >= 64U - __builtin_clzll(value.mask);
		return value_captured(value) == value.type->size;
	}
}

uint64_t value_word(struct value value, size_t index)
{
	uint64_t word = 0;

	if (value_captured(value) >= (index + 1) * VALUE_WORD)
		memcpy(&word, value_data(value) + index * VALUE_WORD, VALUE_WORD);
	return word;
}

bool value_is_nil(struct value value)
{
	enum value_kind kind = value.type->kind;

	return (value_kind_is_pointer(kind) || kind == VALUE_SLICE || kind == VALUE_INTERFACE) &&
	       !value_word(value, 0) && (kind != VALUE_SLICE || !value_word(value, 1));
}

/* Above it, a word of unknown type is taken for a small negative int, as in uftrace. */
#define LARGEST_LIKELY_MASK 0xffff0000

__int128 value_integer(struct value value)
{
	enum value_kind kind = value.type->kind;
	unsigned __int128 number = value_word(value, 0);
	unsigned bits = MIN(value_captured(value), sizeof(number)) * 8;

	if (bits != 64)
		memcpy(&number, value_data(value), bits / 8);
	if (value.mask) {
		number = (number & value.mask) >> __builtin_ctzll(value.mask);
		bits = __builtin_popcountll(value.mask);
	}
	/* A negative int fills only half of its register. */
	if (kind == VALUE_NUMBER && !value.type->extent && number > LARGEST_LIKELY_MASK &&
	    number <= UINT32_MAX)
		bits = 32;
	if (bits && (kind == VALUE_SIGNED || kind == VALUE_NUMBER ||
		     (kind == VALUE_ENUM && value.type->extent)))
		return (__int128)(number << (128 - bits)) >> (128 - bits);
	return (__int128)number;
}

long double in_shown_precision(long double number)
{
	int exponent = 0;
	long double fraction = frexpl(number, &exponent);

	return ldexpl(rintl(ldexpl(fraction, 64)), exponent - 64);
}

/* Read by its bits, since the trace may be from a machine whose long double is the other kind. */
static long double long_float(unsigned __int128 bits, bool is_quadruple)
{
	const int bias = 16383, special = 0x7fff;
	int fraction_bits = is_quadruple ? 112 : 63;
	unsigned __int128 one = (unsigned __int128)1 << fraction_bits, fraction = bits & (one - 1);
	uint16_t top = (uint16_t)(bits >> (is_quadruple ? 112 : 64));
	int exponent = top & special;
	long double size = ldexpl((long double)(fraction | (exponent ? one : 0)),
				  MAX(exponent, 1) - bias - fraction_bits);

	if (exponent == special)
		size = fraction ? NAN : INFINITY;
	return in_shown_precision(top > special ? -size : size);
}

long double value_float(struct value value)
{
	union {
		float single;
		double twice;
		unsigned __int128 bits;
	} number = { .bits = 0 };

	memcpy(&number, value_data(value), MIN(value_captured(value), sizeof(number)));
	if (value.type->size == sizeof(float))
		return number.single;
	return value.type->size == sizeof(double) ? number.twice
						  : long_float(number.bits, value.type->extent);
}

struct value value_member(struct value value, const struct value_member *member)
{
	struct value field = part_of(value, member->offset, member->type);

	/* In a packed struct a bit field may reach past the size of its type. */
	if (member->mask && value_kind_is_integer(member->type->kind)) {
		field.end = MIN(value.end, field.at + VALUE_WORD);
		field.mask = member->mask;
	}
	return field;
}

bool value_field(struct value value, const char *name, struct value *field)
{
	struct value_member member;

	if (!value_type_find_field(value.type, name, strlen(name), &member))
		return false;
	*field = value_member(value, &member);
	return value_is_captured(*field);
}

struct value value_item(struct value items, const struct value_type *type, uint64_t index)
{
	uint64_t offset;

	return part_of(items,
		       __builtin_mul_overflow(index, type->size, &offset) ? UINT64_MAX : offset,
		       type);
}

enum target_state value_follow(struct value value, struct value *target)
{
	const struct value_type *type = value.type->element;
	struct payload_block block;

	*target = (struct value){ value.payload, type ? type : &unknown_value_type, 0, 0, 0 };
	if (!find_block(value, &block))
		return value.type->kind == VALUE_REFERENCE && value_is_nil(value)
			       ? TARGET_UNREADABLE
			       : TARGET_NOT_COPIED;
	if (block.mark == CAPTURE_UNREADABLE)
		return TARGET_UNREADABLE;
	target->at = block.at;
	target->end = block.end;
	if (value.type->kind == VALUE_POINTER || value.type->kind == VALUE_REFERENCE ||
	    value.type->kind == VALUE_ADDRESS)
		*target = part_of(*target, 0, target->type);
	return TARGET_COPIED;
}

/* The type that the recorder stored for the address in `block`. */
static const struct value_type *annotation(struct value block)
{
	uint64_t key = value_word(block, 0);
	const struct signature *stored =
		key & ANNOTATION_KEY
			? attached(block.payload->decoder, ATTACHMENT_TYPE, key & ~ANNOTATION_KEY)
			: NULL;

	return stored && stored->arguments.count ? stored->arguments.items[0].type : NULL;
}

enum target_state value_unwrap(struct value interface, struct value *held)
{
	enum target_state state = value_follow(interface, held);
	const struct value_type *holder = annotation(*held);

	if (!holder) {
		*held = part_of(interface, VALUE_WORD, &unknown_value_type);
		return state;
	}
	/* The stored type is that of the second word: the value itself, or a reference to it. */
	*held = part_of(interface, VALUE_WORD, holder);
	if (holder->kind != VALUE_REFERENCE)
		return TARGET_COPIED;
	return value_follow(*held, held) == TARGET_UNREADABLE && held->type->size
		       ? TARGET_UNREADABLE
		       : TARGET_COPIED;
}

const char *value_symbol(struct value value, uint64_t *address)
{
	struct value block;
	bool copied = value_follow(value, &block) == TARGET_COPIED;
	const struct value_type *symbol = annotation(block);

	*address =
		value_word(copied && !(value_word(block, 0) & ANNOTATION_KEY) ? block : value, 0);
	return symbol ? symbol->name : NULL;
}

bool value_text(struct value value, struct value_text *text)
{
	const struct value_type *type = value.type;
	bool is_counted = type->kind == VALUE_STRING || value_type_is_bytes(type);
	bool is_inline = type->kind == VALUE_ARRAY && type->element->kind == VALUE_CHARACTER;
	struct value bytes = value;

	if (!is_counted && !is_inline && (type->kind != VALUE_C_STRING || value_is_nil(value)))
		return false;
	if (!is_inline && value_follow(value, &bytes) == TARGET_UNREADABLE)
		return false;
	*text = (struct value_text){ .bytes = { value_data(bytes), value_captured(bytes) } };
	if (is_counted) {
		text->bytes.size = MIN(text->bytes.size, value_word(value, 1));
		text->missing = value_word(value, 1) - text->bytes.size;
		text->is_cut = text->missing;
		return value_word(value, 0) || !text->missing;
	}

	const uint8_t *end = memchr(text->bytes.data, 0, text->bytes.size);

	text->is_cut = !end && (!is_inline || text->bytes.size < type->size);
	if (end)
		text->bytes.size = (size_t)(end - text->bytes.data);
	return true;
}

bool value_length(struct value value, uint64_t *length)
{
	struct value header;
	struct value_text text;

	switch (value.type->kind) {
	case VALUE_STRING:
	case VALUE_SLICE:
		*length = value_word(value, 1);
		return true;
	case VALUE_ARRAY:
		*length = value.type->extent;
		return true;
	case VALUE_C_STRING:
		if (!value_text(value, &text))
			return false;
		*length = text.bytes.size;
		return !text.is_cut;
	case VALUE_MAP:
	case VALUE_CHANNEL:
		value_follow(value, &header);
		*length = value_word(header, 0);
		return value_captured(header) >= VALUE_WORD || value_is_nil(value);
	default:
		return false;
	}
}
