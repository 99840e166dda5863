/* Hashes values by their types. */
#include "utils/trace/values/fingerprint.h"

#include <ctype.h>
#include <xxhash.h>

#include "utils/trace/values/go_library.h"
#include "utils/trace/values/go_records.h"

/* Types may share parts. */
#define MOST_VISITS 4096

/* A word of no known type that is larger is taken for an address. */
#define LARGEST_PLAIN_WORD UINT32_MAX

struct hashing {
	struct fingerprint print;
	unsigned visits;
};

/* With no field, all of the type is left out. */
static const struct {
	const char *type, *field;
} reduced[] = {
	{ "time.Time", NULL },
	{ "time.Duration", NULL },
	{ "time.Timer", NULL },
	{ "time.Ticker", NULL },
	{ "context.Context", NULL },
	{ "context.CancelFunc", NULL },
	{ "uintptr", NULL },
	{ "sync.Mutex", NULL },
	{ "sync.RWMutex", NULL },
	{ "sync.WaitGroup", NULL },
	{ "sync.Once", NULL },
	{ "sync.Cond", NULL },
	{ "sync.Pool", NULL },
	{ "sync.Map", NULL },
	{ "sync/atomic.Int32", NULL },
	{ "sync/atomic.Int64", NULL },
	{ "sync/atomic.Uint32", NULL },
	{ "sync/atomic.Uint64", NULL },
	{ "net.conn", NULL },
	{ "net.TCPListener", NULL },
	{ "net.TCPAddr", NULL },
	{ "net/http.response", NULL },
	{ "net/http.Client", NULL },
	{ "os.File", "file.name" },
	{ "testing.T", "name" },
	{ "testing.common", "name" },
	{ "net/http.Request", "Method" },
	{ "net/http.Request", "URL.Path" },
	{ "net/http.Request", "URL.RawQuery" },
	{ "net/http.Response", "StatusCode" },
};

static void add_bytes(struct hashing *hashing, const void *bytes, size_t size)
{
	hashing->print.hash = XXH3_64bits_withSeed(bytes, size, hashing->print.hash);
}

static void add_word(struct hashing *hashing, uint64_t word)
{
	add_bytes(hashing, &word, sizeof(word));
}

static void add_value(struct hashing *hashing, struct value value);

static bool add_if_reduced(struct hashing *hashing, struct value value)
{
	bool is_reduced = false;
	struct value field;

	for (size_t i = 0; *value.type->name && i < COUNT_OF(reduced); i++) {
		if (!go_type_may_be(value.type->name, reduced[i].type))
			continue;
		is_reduced = true;
		if (reduced[i].field && go_field(value, reduced[i].field, &field))
			add_value(hashing, field);
	}
	return is_reduced;
}

/* The kernel picks the ports on loopback, and a text may spell an address. */
static void add_text(struct hashing *hashing, struct value_text text)
{
	static const char *const marks[] = { "127.0.0.1:", "[::1]:", "0xc0" };
	const uint8_t *next = text.bytes.data, *end = next + text.bytes.size;

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		for (const uint8_t *found;
		     next < end &&
		     (found = memmem(next, (size_t)(end - next), marks[i], strlen(marks[i])));) {
			add_bytes(hashing, next, (size_t)(found - next));
			for (next = found + strlen(marks[i]); next < end && isxdigit(*next);)
				next++;
		}
	add_bytes(hashing, next, (size_t)(end - next));
	add_word(hashing, text.missing);
}

static void add_items(struct hashing *hashing, struct value items, const struct value_type *type,
		      uint64_t count)
{
	add_word(hashing, count);
	for (uint64_t i = 0; i < count && hashing->visits < MOST_VISITS &&
			     value_captured(value_item(items, type, i));
	     i++)
		add_value(hashing, value_item(items, type, i));
}

/* Its first entries differ from run to run, so they count only if they are all. */
static void add_map(struct hashing *hashing, struct value map)
{
	struct value entries;
	uint64_t sum = 0;

	value_follow(map, &entries);

	uint64_t count = value_word(entries, 0), before = hashing->print.hash;

	entries.at += MIN(value_captured(entries), VALUE_WORD);
	if (entries.type->size && value_captured(entries) / entries.type->size >= count) {
		for (uint64_t i = 0; i < count; i++) {
			hashing->print.hash = 0;
			add_value(hashing, value_item(entries, entries.type, i));
			sum += hashing->print.hash;
		}
	}
	hashing->print.hash = before;
	add_word(hashing, sum + count);
}

static void add_indirect(struct hashing *hashing, struct value value)
{
	enum value_kind kind = value.type->kind;
	struct value target;
	uint64_t address;

	if (kind == VALUE_MAP) {
		add_map(hashing, value);
	} else if (kind == VALUE_INTERFACE && value_unwrap(value, &target) == TARGET_COPIED) {
		add_bytes(hashing, target.type->name, strlen(target.type->name));
		add_value(hashing, target);
	} else if ((kind == VALUE_CLOSURE || kind == VALUE_SYMBOL) &&
		   value_symbol(value, &address)) {
		add_bytes(hashing, value_symbol(value, &address),
			  strlen(value_symbol(value, &address)));
	} else if (kind == VALUE_SLICE) {
		value_follow(value, &target);
		add_items(hashing, target, value.type->element, value_word(value, 1));
	} else if ((kind == VALUE_POINTER || kind == VALUE_REFERENCE) &&
		   value_follow(value, &target) == TARGET_COPIED) {
		add_value(hashing, target);
	}
}

static void add_value(struct hashing *hashing, struct value value)
{
	const struct value_type *type = value.type;
	struct value_text text;

	if (++hashing->visits > MOST_VISITS || type->kind == VALUE_UNKNOWN ||
	    !value_is_captured(value) ||
	    (value.payload->signature->is_go && add_if_reduced(hashing, value)))
		return;
	add_word(hashing, value_is_nil(value));
	if (value_is_nil(value))
		return;
	hashing->print.is_telling = true;
	if (value_text(value, &text)) {
		add_text(hashing, text);
	} else if (value_kind_is_integer(type->kind)) {
		uint64_t number = (uint64_t)value_integer(value);
		bool is_typed = type->kind != VALUE_NUMBER && type->kind != VALUE_HEX &&
				strcmp(type->name, VALUE_RAW_NAME) != 0;

		add_word(hashing, is_typed ? number : MIN(number, LARGEST_PLAIN_WORD));
	} else if (type->kind == VALUE_FLOAT || type->kind == VALUE_COMPLEX) {
		/* An 80-bit float is padded with whatever was there. */
		add_bytes(hashing, value_data(value),
			  type->kind == VALUE_FLOAT ? MIN(value_captured(value), 10)
						    : value_captured(value));
	} else if (type->kind == VALUE_ARRAY) {
		add_items(hashing, value, type->element, type->extent);
	} else if (type->kind == VALUE_STRUCT) {
		for (size_t i = 0; i < type->member_count && hashing->visits < MOST_VISITS; i++)
			if (strcmp(type->members[i].name, "_") != 0)
				add_value(hashing, value_member(value, &type->members[i]));
	} else {
		add_indirect(hashing, value);
	}
}

struct fingerprint fingerprint_of(struct value_decoder *decoder, uint32_t function,
				  struct bytes values, bool are_results, bool has_receiver)
{
	struct hashing hashing = { 0 };
	struct payload payload;

	if (!values.size ||
	    !payload_open(&payload, decoder, value_decoder_signature(decoder, function),
			  are_results, values))
		return hashing.print;
	for (size_t i = 0; i < payload.parameters->count; i++) {
		struct value value = payload_value(&payload, &payload.parameters->items[i]);

		if (i || are_results || !has_receiver || value.type->kind != VALUE_POINTER)
			add_value(&hashing, value);
	}
	return hashing.print;
}
