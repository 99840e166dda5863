/* Parses a --where condition into postfix order, and evaluates that. */
#include "utils/trace/values/condition.h"

#define MAX_NESTING 32

struct condition {
	VECTOR(enum condition_operation) operations;
	VECTOR(struct comparison *) comparisons;
};

struct parser {
	struct condition *condition;
	const char *next, *expected;
	unsigned depth;
};

static bool parse_joined(struct parser *parser, enum condition_operation operation);

static bool expect(struct parser *parser, bool holds, const char *expected)
{
	if (!holds)
		parser->expected = expected;
	return holds;
}

static bool parse_comparison(struct parser *parser)
{
	struct condition *condition = parser->condition;

	if (!expect(parser, condition->comparisons.count < MAX_COMPARISONS,
		    "at most 64 comparisons"))
		return false;

	struct comparison *comparison = comparison_parse(&parser->next, &parser->expected);

	if (!comparison)
		return false;
	vector_push(&condition->comparisons, comparison);
	vector_push(&condition->operations, CONDITION_COMPARE);
	return true;
}

static bool parse_operand(struct parser *parser)
{
	bool parsed;

	if (!expect(parser, ++parser->depth <= MAX_NESTING, "at most 32 levels of nesting"))
		return false;
	if (skip_token(&parser->next, "!")) {
		parsed = parse_operand(parser);
		vector_push(&parser->condition->operations, CONDITION_NOT);
	} else if (skip_token(&parser->next, "(")) {
		parsed = parse_joined(parser, CONDITION_OR) &&
			 expect(parser, skip_token(&parser->next, ")"), "&&, || or )");
	} else {
		parsed = parse_comparison(parser);
	}
	parser->depth--;
	return parsed;
}

static bool parse_joined(struct parser *parser, enum condition_operation operation)
{
	bool is_or = operation == CONDITION_OR;

	for (bool first = true; first || skip_token(&parser->next, is_or ? "||" : "&&");
	     first = false) {
		if (!(is_or ? parse_joined(parser, CONDITION_AND) : parse_operand(parser)))
			return false;
		if (!first)
			vector_push(&parser->condition->operations, operation);
	}
	return true;
}

struct condition *condition_parse(const text_list *texts, struct error *error)
{
	struct condition *condition = xcalloc(1, sizeof(*condition));

	vector_for_each(text, texts) {
		struct parser parser = { .condition = condition, .next = *text };

		if (!parse_joined(&parser, CONDITION_OR) ||
		    !expect(&parser, !*parser.next, "&& or ||")) {
			error_set(error, "--where '%.400s': expected %s at %s%.40s%s", *text,
				  parser.expected, *parser.next ? "'" : "the end", parser.next,
				  *parser.next ? "'" : "");
			condition_free(condition);
			return NULL;
		}
		if (text > texts->items)
			vector_push(&condition->operations, CONDITION_AND);
	}
	return condition;
}

void condition_free(struct condition *condition)
{
	if (!condition)
		return;
	vector_for_each(comparison, &condition->comparisons)
		comparison_free(*comparison);
	vector_free(&condition->comparisons);
	vector_free(&condition->operations);
	free(condition);
}

const char *condition_path(const struct condition *condition, size_t index)
{
	return index < condition->comparisons.count
		       ? comparison_path(condition->comparisons.items[index])
		       : NULL;
}

/* A function is concerned if it has all the values of &&, or any of those of ||. */
static enum truth combine(enum condition_operation operation, enum truth left, enum truth right)
{
	if (left != TRUTH_UNRELATED && right != TRUTH_UNRELATED)
		return operation == CONDITION_AND ? MIN(left, right) : MAX(left, right);
	return operation == CONDITION_AND ? TRUTH_UNRELATED : MIN(left, right);
}

enum truth condition_test(const struct condition *condition, struct value_decoder *decoder,
			  const struct call_values *call)
{
	uint8_t stack[MAX_COMPARISONS + 1] = { TRUTH_TRUE };
	size_t top = 0, compared = 0;

	vector_for_each(operation, &condition->operations) {
		if (*operation == CONDITION_COMPARE) {
			stack[++top] = comparison_test(condition->comparisons.items[compared++],
						       decoder, call);
		} else if (*operation != CONDITION_NOT) {
			top--;
			stack[top] = combine(*operation, stack[top], stack[top + 1]);
		} else if (stack[top] != TRUTH_UNRELATED) {
			stack[top] = TRUTH_TRUE - stack[top];
		}
	}
	return stack[top];
}

void condition_for_probe(const struct condition *condition, const struct signature *signature,
			 size_t most_bytes, struct buffer *bytes)
{
	struct probe_condition head = { condition->operations.count };
	struct buffer texts = { 0 };
	size_t compared = 0;

	buffer_add(bytes, &head, sizeof(head));
	vector_for_each(operation, &condition->operations) {
		struct probe_test test = { .operation = *operation };

		if (*operation == CONDITION_COMPARE) {
			const struct comparison *comparison =
				condition->comparisons.items[compared++];
			struct path_place place = value_path_place(comparison_path(comparison),
								   signature, most_bytes);

			test = comparison_for_probe(comparison, &place, &texts);
		}
		if (test.comparison == COMPARES_STRING || test.comparison == COMPARES_C_STRING)
			test.literal += sizeof(head) + head.count * sizeof(test);
		buffer_add(bytes, &test, sizeof(test));
	}
	buffer_add(bytes, texts.bytes, texts.size);
	buffer_free(&texts);
}
