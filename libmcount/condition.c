/* Holds a call's payload against the condition of its capture program. */
#include "libmcount/condition.h"

#include <stdbool.h>

#include "utils/base/compiler.h"

#define WORD 8

struct payload {
	const uint8_t *bytes;
	uint32_t fixed_size, size;
};

/* Bytes of the payload. */
struct span {
	uint32_t at, end;
};

static uint64_t number_at(const struct payload *payload, uint32_t at, uint32_t size)
{
	uint64_t number = 0;

	while (size--)
		number = number << 8 | payload->bytes[at + size];
	return number;
}

/* What the pointer at `origin` leads to; empty if that was not copied. */
static struct span target_of(const struct payload *payload, uint32_t origin)
{
	for (uint32_t at = payload->fixed_size;
	     at + sizeof(struct capture_block) <= payload->size;) {
		uint32_t mark =
			(uint32_t)number_at(payload, at + sizeof(uint16_t), sizeof(uint16_t));
		uint32_t start = at + sizeof(struct capture_block);
		bool is_copy = mark <= CAPTURE_MAX_PAYLOAD;

		if (number_at(payload, at, sizeof(uint16_t)) == origin)
			return (struct span){ start,
					      is_copy ? MIN(start + mark, payload->size) : start };
		at = start + (is_copy ? mark : mark == CAPTURE_UNREADABLE ? 0 : WORD);
	}
	return (struct span){ 0 };
}

static enum value_order order_numbers(const struct probe_test *test, uint64_t number)
{
	uint32_t spare_bits = 8 * (WORD - test->size) % 64;
	int order = test->comparison == COMPARES_UNSIGNED
			    ? COMPARE(number, test->literal)
			    : COMPARE((int64_t)(number << spare_bits) >> spare_bits,
				      (int64_t)test->literal);

	return order ? (order < 0 ? ORDER_LESS : ORDER_GREATER) : ORDER_EQUAL;
}

static uint32_t common_length(const uint8_t *a, const uint8_t *b, uint32_t most)
{
	uint32_t length = 0;

	while (length < most && a[length] == b[length])
		length++;
	return length;
}

static enum value_order order_texts(const struct probe_test *test, const uint8_t *literal,
				    const uint8_t *text, uint32_t size, bool is_cut)
{
	if (test->accepted == ORDER_CONTAINS) {
		for (uint32_t at = 0; at + test->size <= size; at++)
			if (common_length(text + at, literal, test->size) == test->size)
				return ORDER_CONTAINS;
		return is_cut ? ORDER_UNKNOWN : ORDER_DIFFERENT;
	}

	uint32_t common = common_length(text, literal, MIN(size, test->size));

	if (common < MIN(size, test->size))
		return text[common] < literal[common] ? ORDER_LESS : ORDER_GREATER;
	if (size > test->size)
		return ORDER_GREATER;
	if (is_cut)
		return ORDER_UNKNOWN;
	return size < test->size ? ORDER_LESS : ORDER_EQUAL;
}

static enum value_order order_value(const struct probe_test *test, const uint8_t *literal,
				    const struct payload *payload, struct span value)
{
	bool is_number =
		test->comparison == COMPARES_SIGNED || test->comparison == COMPARES_UNSIGNED;
	uint32_t size = test->comparison == COMPARES_STRING ? 2 * WORD : WORD;

	if (value.at + (is_number ? test->size : size) > value.end)
		return ORDER_UNKNOWN;
	if (is_number)
		return order_numbers(test, number_at(payload, value.at, test->size));
	if (test->comparison == COMPARES_NIL)
		return number_at(payload, value.at, WORD) ? ORDER_DIFFERENT : ORDER_EQUAL;

	struct span text = target_of(payload, value.at);
	bool is_cut = test->comparison == COMPARES_STRING
			      ? number_at(payload, value.at + WORD, WORD) != text.end - text.at
			      : text.at == text.end || payload->bytes[text.end - 1];

	if (test->comparison == COMPARES_C_STRING && !is_cut)
		text.end--;
	return order_texts(test, literal, payload->bytes + text.at, text.end - text.at, is_cut);
}

static enum truth compare(const struct probe_condition *condition, const struct probe_test *test,
			  const struct payload *payload)
{
	struct span value = { test->offsets[0], payload->fixed_size };

	if (test->comparison == COMPARES_NOTHING)
		return TRUTH_UNSURE;
	for (uint32_t hop = 1; hop <= test->hop_count; hop++) {
		if (value.at + WORD > value.end)
			return TRUTH_UNSURE;
		value = target_of(payload, value.at);
		value.at += test->offsets[hop];
	}

	enum value_order order = order_value(
		test, (const uint8_t *)condition + (uint32_t)test->literal, payload, value);

	if (order == ORDER_UNKNOWN)
		return TRUTH_UNSURE;
	return order & test->accepted ? TRUTH_TRUE : TRUTH_FALSE;
}

enum truth test_payload(const struct capture_program *program, const uint8_t *payload, size_t size)
{
	const struct probe_condition *condition =
		(const void *)((const uint8_t *)program + program->condition);
	const struct payload whole = { payload, program->fixed_size, (uint32_t)size };
	/* Two bits for each, so that the program's stack need not hold them. */
	unsigned __int128 stack = 0;

	for (const struct probe_test *test = condition->tests;
	     test < condition->tests + condition->count; test++) {
		unsigned top = stack & 3, below = stack >> 2 & 3;

		if (test->operation == CONDITION_COMPARE)
			stack = stack << 2 | compare(condition, test, &whole);
		else if (test->operation == CONDITION_NOT)
			stack = stack >> 2 << 2 | (TRUTH_TRUE - top);
		else
			stack = stack >> 4 << 2 |
				(test->operation == CONDITION_AND ? MIN(top, below)
								  : MAX(top, below));
	}
	return (enum truth)(stack & 3);
}
