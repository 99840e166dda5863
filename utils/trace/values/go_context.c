/* Sums up a chain of contexts: whether it is over, the time that it has left, and its values. */
#include "utils/trace/values/go_library.h"
#include "utils/trace/values/go_records.h"
#include "utils/trace/values/path.h"

#define MAX_LINKS 48

/* Package context's own, which are known to pass on whatever they do not answer themselves. */
static const struct link_type {
	const char *name, *parent;
	bool ends_cancellation;
} link_types[] = {
	{ "context.valueCtx", "Context", false },    { "context.cancelCtx", "Context", false },
	{ "context.timerCtx", "Context", false },    { "context.afterFuncCtx", "Context", false },
	{ "context.stopCtx", "Context", false },     { "context.withoutCancelCtx", "c", true },
	{ "os/signal.signalCtx", "Context", false }, { "context.backgroundCtx", NULL, false },
	{ "context.todoCtx", NULL, false },	     { "context.emptyCtx", NULL, false },
};

struct chain {
	struct value links[MAX_LINKS];
	size_t count;
	size_t cancelling; /* how many of the first can cancel it */
	struct value rest; /* if it has a type: a context of another kind, or one not recorded */
};

static const struct link_type *link_type_of(const struct value_type *type)
{
	if (type->kind == VALUE_POINTER || (type->kind == VALUE_ADDRESS && type->element))
		type = type->element;
	for (size_t i = 0; i < COUNT_OF(link_types); i++)
		if (go_type_may_be(type->name, link_types[i].name))
			return &link_types[i];
	return NULL;
}

static bool read_chain(struct value link, struct chain *chain)
{
	struct value parent = link;

	chain->count = 0;
	chain->cancelling = MAX_LINKS;
	chain->rest.type = NULL;
	for (const struct link_type *type; (type = link_type_of(link.type));) {
		if (!type->parent)
			return true;
		if (chain->count == MAX_LINKS || !value_dereference(&link))
			break;
		/* In Go 1.20 a context with a deadline has the rest of itself behind a pointer. */
		if (!value_field(link, type->parent, &parent)) {
			chain->links[chain->count++] = link;
			if (go_field(link, "cancelCtx", &link))
				continue;
			chain->count--;
			break;
		}
		if (parent.type->kind != VALUE_INTERFACE)
			break;
		if (type->ends_cancellation)
			chain->cancelling = MIN(chain->cancelling, chain->count);
		chain->links[chain->count++] = link;
		if (value_unwrap(parent, &link) != TARGET_COPIED)
			break;
	}
	chain->rest = parent;
	return chain->count;
}

static void start_part(struct formatter *formatter, size_t start)
{
	formatter_add(formatter, formatter->text->size > start ? ", " : "");
}

/* The nearest link that can be cancelled answers for the chain. */
static bool add_end(struct formatter *formatter, const struct chain *chain)
{
	struct value error, inner;
	struct value_text text;

	for (size_t i = 0; i < MIN(chain->count, chain->cancelling); i++) {
		if (!value_field(chain->links[i], "err", &error))
			continue;
		if (value_field(error, "v", &inner))
			error = inner;
		if (value_is_nil(error))
			return false;
		if (go_text_field(error, "s", &text))
			formatter_add(formatter, "canceled");
		else if (value_unwrap(error, &inner) == TARGET_COPIED &&
			 go_type_may_be(inner.type->name, "context.deadlineExceededError"))
			formatter_add(formatter, "deadline exceeded");
		else
			formatter_add(formatter, "done");
		return true;
	}
	return false;
}

/* The clocks that it is reckoned from agree no better. */
static int64_t to_three_digits(int64_t length)
{
	int64_t unit = 1000;

	while (length / unit >= 1000)
		unit *= 10;
	return (length + unit / 2) / unit * unit;
}

/* The nearest deadline is the earliest: package context adds no link for a later one. */
static void add_deadline(struct formatter *formatter, const struct chain *chain)
{
	struct value deadline;
	__int128 left;

	for (size_t i = 0; i < MIN(chain->count, chain->cancelling); i++) {
		if (!value_field(chain->links[i], "deadline", &deadline))
			continue;
		if (formatter->style->now && go_time_nanoseconds(deadline, &left) &&
		    (left -= formatter->style->now) < INT64_MAX / 2 && left > INT64_MIN / 2) {
			spell_go_duration(formatter->text,
					  to_three_digits((int64_t)(left < 0 ? -left : left)));
			formatter_add(formatter, left < 0 ? " overdue" : " left");
		} else {
			formatter_add(formatter, "until ");
			formatter_add_value(formatter, deadline);
		}
		return;
	}
}

static bool is_recorded(struct value interface)
{
	struct value held;

	return value_is_nil(interface) || value_unwrap(interface, &held) != TARGET_NOT_COPIED;
}

/* Every request's context has the server and its address. */
static bool is_key_of_server(struct value key)
{
	struct value held;

	return key.type->kind == VALUE_INTERFACE && value_unwrap(key, &held) == TARGET_COPIED &&
	       strcmp(held.type->name, "*http.contextKey") == 0;
}

static bool add_values(struct formatter *formatter, const struct chain *chain, size_t start)
{
	struct value key, value;

	for (size_t i = 0, shown = 0; i < chain->count; i++) {
		if (!value_field(chain->links[i], "key", &key) ||
		    !value_field(chain->links[i], "val", &value) || is_key_of_server(key))
			continue;
		start_part(formatter, start);
		formatter->most_items = MAX(formatter->most_items, shown + 1);
		if (shown++ == formatter->detail->items || formatter_is_full(formatter) ||
		    !is_recorded(key)) {
			formatter_add(formatter, "...");
			return false;
		}
		formatter_add_literal(formatter, key);
		formatter_add(formatter, ": ");
		formatter_add_literal(formatter, value);
	}
	return true;
}

bool summarise_context(struct formatter *formatter, struct value context)
{
	struct chain chain;
	struct value held;

	if (!read_chain(context, &chain))
		return false;
	formatter_add(formatter, "ctx(");

	size_t start = formatter->text->size;

	if (!add_end(formatter, &chain))
		add_deadline(formatter, &chain);
	if (add_values(formatter, &chain, start) && chain.rest.type) {
		start_part(formatter, start);
		value_unwrap(chain.rest, &held);
		if (held.type->kind == VALUE_UNKNOWN || link_type_of(held.type))
			formatter_add(formatter, "...");
		else
			formatter_add_value(formatter, chain.rest);
	}
	formatter_add(formatter, ")");
	return true;
}
