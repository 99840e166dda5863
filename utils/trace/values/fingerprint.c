/* Hashes values by their types. */
#include "utils/trace/values/fingerprint.h"

#include <ctype.h>
#include <xxhash.h>

#include "utils/base/units.h"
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

static bool follows(struct bytes text, size_t at, const char *word)
{
	return at >= strlen(word) && !memcmp(text.data + at - strlen(word), word, strlen(word));
}

/* The length of what differs by chance here: an address, a port that the kernel picked, or a
 * temporary file's number. */
static size_t chance_at(struct bytes text, size_t at, bool is_temporary)
{
	enum {
		FIRST_PICKED_PORT = 32768,
		ADDRESS_DIGITS = 9,
		RANDOM_DIGITS = 6
	};
	bool is_hexadecimal = follows(text, at, "0x");
	size_t length = 0;
	uint64_t number = 0;

	for (; at + length < text.size &&
	       (is_hexadecimal ? isxdigit : isdigit)(text.data[at + length]);
	     length++)
		number = number * 10 + (text.data[at + length] & 15);
	if (is_hexadecimal)
		return length >= ADDRESS_DIGITS ? length : 0;
	if (follows(text, at, "127.0.0.1:") || follows(text, at, "[::1]:") ||
	    follows(text, at, "[::]:"))
		return number >= FIRST_PICKED_PORT ? length : 0;
	return is_temporary && length >= RANDOM_DIGITS ? length : 0;
}

static void add_text(struct hashing *hashing, struct value_text text)
{
	struct bytes bytes = text.bytes;
	bool is_temporary =
		bytes.size && (memmem(bytes.data, bytes.size, "tmp/", strlen("tmp/")) ||
			       memmem(bytes.data, bytes.size, "/Test", strlen("/Test")));
	size_t done = 0;

	for (size_t at = 0; at < bytes.size; at++) {
		size_t length = isxdigit(bytes.data[at]) ? chance_at(bytes, at, is_temporary) : 0;

		if (!length)
			continue;
		add_bytes(hashing, bytes.data + done, at - done);
		done = at += length;
	}
	/* What is left out may differ in length, and so move the cut. */
	if (done && text.is_cut)
		return;
	add_bytes(hashing, bytes.data + done, bytes.size - done);
	add_word(hashing, text.missing);
}

/* A duration in whole milliseconds was chosen, and any other was measured. */
static bool is_measured(struct value value)
{
	return go_type_may_be(value.type->name, "time.Duration") &&
	       value_integer(value) % (int64_t)NS_PER_MS;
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

		number = is_measured(value) ? 1 : number;
		add_word(hashing, is_typed ? number : MIN(number, LARGEST_PLAIN_WORD));
	} else if (type->kind == VALUE_FLOAT || type->kind == VALUE_COMPLEX) {
		/* An 80-bit float is padded with whatever was there. */
		add_bytes(hashing, value_data(value),
			  type->kind == VALUE_FLOAT && !type->extent
				  ? MIN(value_captured(value), 10)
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
