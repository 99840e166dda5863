/* Finds the value of a recorded call that a path names. */
#include "utils/trace/values/path.h"

#include <ctype.h>

#include "utils/base/text.h"
#include "utils/trace/values/format.h"
#include "utils/trace/values/go_records.h"

#define LENGTH_OF "len("

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((uint8_t)text[length]) || text[length] == '_' ||
	       (uint8_t)text[length] >= 0x80)
		length++;
	return isdigit((uint8_t)*text) ? 0 : length;
}

static size_t digits_length(const char *text)
{
	return strspn(text, "0123456789");
}

static bool is_length(const char *path)
{
	return starts_with(path, LENGTH_OF);
}

static const char *operand_of(const char *path)
{
	return is_length(path) ? path + strlen(LENGTH_OF) : path;
}

size_t value_path_length(const char *text)
{
	const char *next = operand_of(text);

	if (!name_length(next))
		return 0;
	for (next += name_length(next);;) {
		if (*next == '.' && name_length(next + 1))
			next += 1 + name_length(next + 1);
		else if (*next == '[' && digits_length(next + 1) &&
			 next[1 + digits_length(next + 1)] == ']')
			next += 2 + digits_length(next + 1);
		else
			break;
	}
	if (is_length(text) && *next++ != ')')
		return 0;
	return (size_t)(next - text);
}

bool value_path_check(const char *path, struct error *error)
{
	return (*path && !path[value_path_length(path)]) ||
	       fail(error,
		    "'%s' names no value; write a name such as id, r.URL.Path, arg1, retval or "
		    "len(name)",
		    path);
}

struct root {
	const struct parameter *parameter;
	bool is_result;
	const char *rest; /* of the path */
};

/* The longest name wins, since -A may have captured both r and r.URL.Path. */
static void offer_names(struct root *root, const char *path, const struct parameter_list *list,
			bool is_result)
{
	for (size_t i = 0; i < list->count + list->operands; i++) {
		const char *name = list->items[i].name + (i >= list->count);
		size_t length = strlen(name);

		if (path + length > root->rest && strncmp(path, name, length) == 0 &&
		    strchr(".[)", path[length]))
			*root = (struct root){ &list->items[i], is_result, path + length };
	}
}

/* The N of PREFIX or PREFIXN, which counts from 1; or 0. */
static uint64_t position_in(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(name, prefix, length) != 0 ||
	    length + digits_length(name + length) != name_length(name))
		return 0;
	return digits_length(name + length) ? strtoull(name + length, NULL, 10) : 1;
}

static struct root find_root(const char *path, const struct signature *signature)
{
	struct root root = { .rest = path };

	if (!signature)
		return root;
	offer_names(&root, path, &signature->arguments, false);
	offer_names(&root, path, &signature->results, true);
	if (root.parameter)
		return root;

	const struct parameter_list *results = &signature->results;
	uint64_t argument = position_in(path, "arg"), result = position_in(path, "retval");

	/* Few functions name the error they return. */
	if (position_in(path, "err") && name_length(path) == strlen("err") && results->count &&
	    go_result_is_error(results->items[results->count - 1].type))
		result = results->count;
	root.rest = path + name_length(path);
	root.is_result = result;
	if (argument && argument <= signature->arguments.count)
		root.parameter = &signature->arguments.items[argument - 1];
	else if (result && result <= results->count)
		root.parameter = &results->items[result - 1];
	return root;
}

bool value_path_applies(const char *path, struct value_decoder *decoder, uint32_t function)
{
	return find_root(operand_of(path), value_decoder_signature(decoder, function)).parameter;
}

struct bytes value_path_stem(const char *path)
{
	return (struct bytes){ (const uint8_t *)operand_of(path), strcspn(operand_of(path), "[)") };
}

/* Returns the type that it comes to, or NULL. */
static const struct value_type *place_fields(struct path_place *place,
					     const struct value_type *type, const char *rest,
					     size_t most_bytes)
{
	uint64_t at = 0;

	for (struct value_member field; type && *rest != '[';) {
		bool is_last = *rest != '.';

		if (type->kind == VALUE_REFERENCE ||
		    (!is_last && (type->kind == VALUE_POINTER || type->kind == VALUE_ADDRESS))) {
			if (place->hop_count++ == MAX_TEST_HOPS || at + VALUE_WORD > most_bytes)
				return NULL;
			type = type->element;
			at = 0;
		} else if (is_last) {
			return at + type->size <= most_bytes && type->kind != VALUE_UNKNOWN ? type
											    : NULL;
		} else if (value_type_find_field(type, rest + 1, name_length(rest + 1), &field) &&
			   !field.mask) {
			at += field.offset;
			place->offsets[place->hop_count] += (uint16_t)field.offset;
			type = field.type;
			rest += 1 + name_length(rest + 1);
		} else {
			break;
		}
	}
	return NULL;
}

struct path_place value_path_place(const char *path, const struct signature *signature,
				   size_t most_bytes)
{
	struct root root = find_root(operand_of(path), signature);
	struct path_place place = { .has_root = root.parameter,
				    .is_result = root.is_result,
				    .is_length = is_length(path) };

	if (!root.parameter || root.parameter->size < MIN(root.parameter->type->size, most_bytes))
		return place;
	place.offsets[0] = (uint16_t)root.parameter->at;
	place.type = place_fields(&place, root.parameter->type, root.rest, most_bytes);
	return place;
}

static bool step_through(struct value *value, bool references_only)
{
	for (unsigned depth = 0; depth < VALUE_MAX_NESTING && value_is_captured(*value); depth++) {
		enum value_kind kind = value->type->kind;
		enum target_state state;

		if (kind == VALUE_REFERENCE || (kind == VALUE_POINTER && !references_only))
			state = value_follow(*value, value);
		else if (kind == VALUE_INTERFACE && !references_only)
			state = value_unwrap(*value, value);
		else
			return kind != VALUE_UNKNOWN;
		if (state != TARGET_COPIED)
			break;
	}
	return false;
}

bool value_dereference(struct value *value)
{
	return step_through(value, false);
}

bool value_enter(struct value *value)
{
	if (!value_dereference(value))
		return false;
	return value->type->kind != VALUE_ADDRESS ||
	       (value->type->element && value_follow(*value, value) == TARGET_COPIED &&
		value_dereference(value));
}

static enum path_outcome step_to_item(struct value *value, uint64_t index)
{
	const struct value_type *type = value->type;
	uint64_t length;

	if (type->kind != VALUE_SLICE && type->kind != VALUE_ARRAY)
		return PATH_UNRELATED;
	if (!value_length(*value, &length) || index >= length)
		return PATH_MISSING;
	if (type->kind == VALUE_SLICE)
		value_follow(*value, value);
	*value = value_item(*value, type->element, index);
	return PATH_FOUND;
}

/* As against being nil or unreadable, which no recording would change. */
static bool was_left_out(struct value value)
{
	enum target_state state = TARGET_COPIED;

	for (unsigned depth = 0; depth < VALUE_MAX_NESTING && state == TARGET_COPIED; depth++) {
		if (!value_is_captured(value))
			return true;
		if (value_is_nil(value))
			return false;
		if (value.type->kind == VALUE_INTERFACE)
			state = value_unwrap(value, &value);
		else if (value_kind_is_pointer(value.type->kind))
			state = value_follow(value, &value);
		else
			return false;
	}
	return state == TARGET_NOT_COPIED;
}

static enum path_outcome step_along(struct found_value *found, const char *rest)
{
	enum value_gap gap = strchr(rest, '[') ? GAP_LIMIT : GAP_FIELD;
	enum path_outcome outcome = PATH_FOUND;
	struct value *value = &found->value;
	struct value_member field;

	while (outcome == PATH_FOUND) {
		struct value before = *value;
		bool is_last = *rest != '.' && *rest != '[';

		if (!is_last && value->type->kind == VALUE_INTERFACE)
			gap = GAP_LIMIT;
		if (is_last ? !step_through(value, true) : !value_enter(value)) {
			found->gap = was_left_out(before) ? gap : GAP_NONE;
			return PATH_MISSING;
		}
		if (is_last)
			break;
		if (*rest++ == '[') {
			outcome = step_to_item(value, strtoull(rest, NULL, 10));
			rest += digits_length(rest) + 1;
		} else if (value_type_find_field(value->type, rest, name_length(rest), &field)) {
			*value = value_member(*value, &field);
			rest += name_length(rest);
		} else {
			outcome = PATH_UNRELATED;
		}
	}
	return outcome;
}

enum path_outcome value_path_find(const char *path, struct value_decoder *decoder,
				  const struct call_values *call, struct found_value *found)
{
	static const struct value_type length_type = { .kind = VALUE_UNSIGNED,
						       .name = "",
						       .size = VALUE_WORD };
	const struct signature *signature = value_decoder_signature(decoder, call->function);
	struct root root = find_root(operand_of(path), signature);

	found->gap = GAP_NONE;
	found->is_result = root.is_result;
	if (!root.parameter)
		return PATH_UNRELATED;
	if (!payload_open(&found->payload, decoder, signature, root.is_result,
			  root.is_result ? call->results : call->args))
		return PATH_MISSING;
	found->value = payload_value(&found->payload, root.parameter);

	enum path_outcome outcome = step_along(found, root.rest);

	if (outcome != PATH_FOUND || !is_length(path))
		return outcome;
	if (!value_dereference(&found->value) || !value_length(found->value, &found->length))
		return PATH_MISSING;
	found->payload.bytes = (struct bytes){ (const uint8_t *)&found->length, VALUE_WORD };
	found->value = (struct value){ &found->payload, &length_type, 0, VALUE_WORD, 0 };
	return PATH_FOUND;
}

bool value_path_format(const char *path, struct value_decoder *decoder,
		       const struct call_values *call, struct buffer *text)
{
	struct found_value found;
	enum path_outcome outcome = value_path_find(path, decoder, call, &found);

	if (outcome == PATH_FOUND)
		format_value(text, found.value);
	else if (outcome == PATH_MISSING)
		buffer_add_text(text, "?");
	return outcome != PATH_UNRELATED;
}
