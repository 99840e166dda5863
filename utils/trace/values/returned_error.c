/* An error wraps whatever errors its recorded fields hold, since no Unwrap method can be run. */
#include "utils/trace/values/returned_error.h"

#include "utils/base/text.h"
#include "utils/trace/values/go_library.h"
#include "utils/trace/values/go_records.h"

/* Types may share parts. */
#define MOST_VISITS 400

#define LONGEST_SPELLING 400

struct search {
	struct returned_error *error;
	unsigned visits;
};

static bool says_cancelled(const char *message)
{
	return ends_with(message, "context canceled") ||
	       ends_with(message, "operation was canceled");
}

static void find_wrapped(struct search *search, struct value value);

static void add_error(struct search *search, struct value interface)
{
	struct returned_error *error = search->error;
	struct buffer message = { 0 };
	struct value held;
	bool is_cut;

	error->wraps_more |= error->count == MAX_WRAPPED;
	if (value_is_nil(interface) || error->count == MAX_WRAPPED)
		return;
	error->identities[error->count++] =
		(error->has_many_tables ? 0 : value_word(interface, 0)) *
			UINT64_C(0x9e3779b97f4a7c15) ^
		(value_word(interface, 1) | 1ULL << 63);
	if (value_unwrap(interface, &held) != TARGET_COPIED)
		return;
	if (go_error_message(held, true, &message, &is_cut)) {
		error->is_deadline |= ends_with(buffer_text(&message), "context deadline exceeded");
		error->is_cancellation |=
			error->is_deadline || says_cancelled(buffer_text(&message));
	}
	buffer_free(&message);
	find_wrapped(search, held);
}

static void find_wrapped(struct search *search, struct value value)
{
	const struct value_type *type = value.type;
	struct value target;

	if (++search->visits > MOST_VISITS || !value_is_captured(value))
		return;
	if (go_type_is_error(type)) {
		add_error(search, value);
	} else if (type->kind == VALUE_STRUCT) {
		for (size_t i = 0; i < type->member_count && search->visits < MOST_VISITS; i++)
			find_wrapped(search, value_member(value, &type->members[i]));
	} else if (type->kind == VALUE_POINTER && value_follow(value, &target) == TARGET_COPIED) {
		find_wrapped(search, target);
	} else if (type->kind == VALUE_SLICE && go_type_is_error(type->element) &&
		   type->element->size && value_follow(value, &target) == TARGET_COPIED) {
		search->error->wraps_more |=
			value_captured(target) / type->element->size < value_word(value, 1);
		for (uint64_t i = 0; i < MIN(value_word(value, 1), MAX_WRAPPED); i++)
			find_wrapped(search, value_item(target, type->element, i));
	}
}

bool function_has_errors(struct value_decoder *decoder, uint32_t function, bool in_results)
{
	const struct signature *signature = value_decoder_signature(decoder, function);

	if (signature)
		vector_for_each(parameter, in_results ? &signature->results : &signature->arguments)
			if (go_result_is_error(parameter->type))
				return true;
	return false;
}

static void spell(struct returned_error *error, struct value interface)
{
	struct value held;

	if (value_unwrap(interface, &held) == TARGET_COPIED &&
	    go_error_message(held, true, &error->message, &error->is_cut)) {
		error->is_cut |= strlen(buffer_text(&error->message)) < error->message.size;
		return;
	}
	format_value(&error->message, interface);
	error->is_cut = error->message.size > LONGEST_SPELLING;
	error->message.size = MIN(error->message.size, LONGEST_SPELLING);
}

bool returned_error_read(struct returned_error *error, struct value_decoder *decoder,
			 uint32_t function, bool in_results, struct bytes values)
{
	struct payload payload;

	error->count = error->message.size = 0;
	error->is_cancellation = error->is_deadline = error->wraps_more = false;
	if (!payload_open(&payload, decoder, value_decoder_signature(decoder, function), in_results,
			  values))
		return false;
	for (size_t i = 0; i < payload.parameters->count && !error->count; i++) {
		struct value value = payload_value(&payload, &payload.parameters->items[i]);

		if (value.type->kind == VALUE_REFERENCE && value_is_captured(value))
			value_follow(value, &value);
		if (!go_type_is_error(value.type) || !value_is_captured(value) ||
		    value_is_nil(value))
			continue;
		add_error(&(struct search){ error, 0 }, value);
		spell(error, value);
	}
	return error->count;
}
