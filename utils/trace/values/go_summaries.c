/* The table of summaries for Go's library types, and the short ones among them. */
#include <inttypes.h>

#include "utils/base/map.h"
#include "utils/trace/values/go_library.h"
#include "utils/trace/values/go_records.h"
#include "utils/trace/values/path.h"
#include "utils/trace/values/scalar.h"

/* How package sync packs its states. */
#define MUTEX_LOCKED 1
#define MUTEX_WAITER_SHIFT 3
#define RWMUTEX_WRITER (1 << 30)

#define MAX_BIG_WORDS 16

bool go_field(struct value value, const char *path, struct value *field)
{
	struct value_member member;

	for (; value_enter(&value); path += *path == '.') {
		size_t length = strcspn(path, ".");

		if (!length) {
			*field = value;
			return true;
		}
		if (!value_type_find_field(value.type, path, length, &member))
			break;
		value = value_member(value, &member);
		path += length;
	}
	return false;
}

bool go_text_field(struct value value, const char *path, struct value_text *text)
{
	return go_field(value, path, &value) && value_text(value, text);
}

bool go_integer_field(struct value value, const char *path, int64_t *number)
{
	if (!go_field(value, path, &value) ||
	    (value.type->kind == VALUE_STRUCT && !go_field(value, "v", &value)) ||
	    !value_kind_is_integer(value.type->kind))
		return false;
	*number = (int64_t)value_integer(value);
	return true;
}

static bool add_text_field(struct formatter *formatter, struct value value, const char *path)
{
	struct value_text text;

	if (!go_text_field(value, path, &text))
		return false;
	formatter_add_message(formatter, text);
	return true;
}

static bool summarise_file(struct formatter *formatter, struct value file)
{
	return add_text_field(formatter, file, "file.name");
}

static bool summarise_test(struct formatter *formatter, struct value test)
{
	return add_text_field(formatter, test, "name");
}

static bool summarise_builder(struct formatter *formatter, struct value builder)
{
	return add_text_field(formatter, builder, "buf");
}

/* What is yet to be read. The recorded bytes are the first, so they may all have been. */
static bool summarise_buffer(struct formatter *formatter, struct value buffer)
{
	struct value_text text;
	int64_t offset;

	if (!go_text_field(buffer, "buf", &text) || !go_integer_field(buffer, "off", &offset) ||
	    (uint64_t)offset > text.bytes.size + text.missing)
		return false;

	size_t skipped = MIN((uint64_t)offset, text.bytes.size);

	text.bytes = (struct bytes){ text.bytes.data + skipped, text.bytes.size - skipped };
	text.missing -= offset - skipped;
	text.is_cut = text.missing;
	formatter_add_message(formatter, text);
	return true;
}

static bool mutex_state(struct value mutex, int64_t *state)
{
	return go_integer_field(mutex, "state", state) ||
	       go_integer_field(mutex, "mu.state", state);
}

static bool summarise_mutex(struct formatter *formatter, struct value mutex)
{
	int64_t state;

	if (!mutex_state(mutex, &state))
		return false;
	formatter_add(formatter, state & MUTEX_LOCKED ? "locked" : "unlocked");
	if (state >> MUTEX_WAITER_SHIFT)
		buffer_printf(formatter->text, ", %" PRId64 " waiting",
			      state >> MUTEX_WAITER_SHIFT);
	return true;
}

/* A writer that has announced itself waits for the readers that came before it. */
static bool summarise_rwmutex(struct formatter *formatter, struct value mutex)
{
	int64_t readers, leaving;

	if (!go_integer_field(mutex, "readerCount", &readers) ||
	    !go_integer_field(mutex, "readerWait", &leaving))
		return false;

	int64_t holding = readers < 0 ? leaving : readers;

	if (holding > 0)
		buffer_printf(formatter->text, "%" PRId64 " reading%s", holding,
			      readers < 0 ? ", a writer waiting" : "");
	else
		formatter_add(formatter, readers < 0 ? "locked" : "unlocked");
	return readers >= -RWMUTEX_WRITER;
}

/* Before Go 1.18 the count's place depends on the address of the struct, which is not recorded. */
static bool summarise_wait_group(struct formatter *formatter, struct value group)
{
	int64_t state;

	if (!go_integer_field(group, "state", &state) && !go_integer_field(group, "state1", &state))
		return false;
	spell_decimal(formatter->text, state >> 32);
	return true;
}

static bool summarise_atomic(struct formatter *formatter, struct value atomic)
{
	struct value held;

	if (!value_field(atomic, "v", &held))
		return false;
	formatter_add_literal(formatter, held);
	return true;
}

static bool summarise_atomic_bool(struct formatter *formatter, struct value atomic)
{
	int64_t held;

	if (!go_integer_field(atomic, "v", &held))
		return false;
	formatter_add(formatter, held ? "true" : "false");
	return true;
}

/* Divides the words by ten for each digit, from the last. */
static void spell_words(struct buffer *text, uint64_t *words, size_t count)
{
	char digits[MAX_BIG_WORDS * 20 + 1], *first = digits + sizeof(digits);

	do {
		unsigned __int128 rest = 0;

		for (size_t i = count; i-- > 0; rest %= 10) {
			rest = rest << 64 | words[i];
			words[i] = rest / 10;
		}
		*--first = (char)('0' + rest);
		while (count && !words[count - 1])
			count--;
	} while (count);
	buffer_add(text, first, (size_t)(digits + sizeof(digits) - first));
}

static bool summarise_big_int(struct formatter *formatter, struct value number)
{
	uint64_t words[MAX_BIG_WORDS];
	struct value slice, copied;
	int64_t is_negative;

	if (!go_integer_field(number, "neg", &is_negative) || !go_field(number, "abs", &slice) ||
	    slice.type->kind != VALUE_SLICE)
		return false;

	uint64_t count = value_word(slice, 1);

	formatter->longest_text = MAX(formatter->longest_text, count * 8);
	value_follow(slice, &copied);
	if (count > MIN(MAX_BIG_WORDS, value_captured(copied) / VALUE_WORD) ||
	    count * 8 > formatter->detail->text) {
		buffer_printf(formatter->text, "%s%" PRIu64 " words",
			      is_negative ? "negative, " : "", count);
		return true;
	}
	for (size_t i = 0; i < count; i++)
		words[i] = value_word(copied, i);
	formatter_add(formatter, is_negative ? "-" : "");
	spell_words(formatter->text, words, count);
	return true;
}

static bool summarise_reflected(struct formatter *formatter, struct value value)
{
	static const char *const kinds[] = {
		"invalid",   "bool",	   "int",
		"int8",	     "int16",	   "int32",
		"int64",     "uint",	   "uint8",
		"uint16",    "uint32",	   "uint64",
		"uintptr",   "float32",	   "float64",
		"complex64", "complex128", "array",
		"chan",	     "func",	   "interface",
		"map",	     "ptr",	   "slice",
		"string",    "struct",	   "unsafe.Pointer",
	};
	int64_t flag;

	if (!go_integer_field(value, "flag", &flag) ||
	    (size_t)(flag & GO_KIND_MASK) >= COUNT_OF(kinds))
		return false;
	formatter_add(formatter, kinds[flag & GO_KIND_MASK]);
	return true;
}

static const struct summary {
	const char *type;
	const char *field; /* that a namesake of another package is unlikely to have */
	bool (*add)(struct formatter *formatter, struct value value);
	const char *label; /* if any, the summary stands in brackets after it */
} summaries[] = {
	{ "context.valueCtx", "val", summarise_context, NULL },
	{ "context.cancelCtx", "children", summarise_context, NULL },
	{ "context.timerCtx", "deadline", summarise_context, NULL },
	{ "context.afterFuncCtx", "children", summarise_context, NULL },
	{ "context.stopCtx", "stop", summarise_context, NULL },
	{ "context.withoutCancelCtx", "c", summarise_context, NULL },
	{ "context.backgroundCtx", NULL, summarise_context, NULL },
	{ "context.todoCtx", NULL, summarise_context, NULL },
	{ "context.emptyCtx", NULL, summarise_context, NULL },
	{ "os/signal.signalCtx", "signals", summarise_context, NULL },
	{ "net/http.Request", "ProtoMajor", summarise_request, NULL },
	{ "net/http.Response", "ProtoMajor", summarise_response, NULL },
	{ "net/url.URL", "ForceQuery", summarise_url, NULL },
	{ "net.IP", NULL, summarise_ip, NULL },
	{ "net.TCPAddr", "Zone", summarise_address, NULL },
	{ "net.UDPAddr", "Zone", summarise_address, NULL },
	{ "net.UnixAddr", "Net", summarise_address, NULL },
	{ "net.TCPConn", "fd", summarise_socket, NULL },
	{ "net.UDPConn", "fd", summarise_socket, NULL },
	{ "net.UnixConn", "fd", summarise_socket, NULL },
	{ "net.conn", "fd", summarise_socket, NULL },
	{ "net.TCPListener", "fd", summarise_socket, NULL },
	{ "net.UnixListener", "fd", summarise_socket, NULL },
	{ "net.netFD", "pfd", summarise_socket, NULL },
	{ "os.File", "file", summarise_file, "file" },
	{ "testing.T", "helperPCs", summarise_test, "testing.T" },
	{ "testing.B", "helperPCs", summarise_test, "testing.B" },
	{ "testing.F", "helperPCs", summarise_test, "testing.F" },
	{ "sync.Mutex", "sema", summarise_mutex, "Mutex" },
	{ "sync.Mutex", "mu.sema", summarise_mutex, "Mutex" },
	{ "sync.RWMutex", "writerSem", summarise_rwmutex, "RWMutex" },
	{ "sync.WaitGroup", "noCopy", summarise_wait_group, "WaitGroup" },
	{ "sync/atomic.Bool", "_", summarise_atomic_bool, "atomic" },
	{ "sync/atomic.Int32", "_", summarise_atomic, "atomic" },
	{ "sync/atomic.Int64", "_", summarise_atomic, "atomic" },
	{ "sync/atomic.Uint32", "_", summarise_atomic, "atomic" },
	{ "sync/atomic.Uint64", "_", summarise_atomic, "atomic" },
	{ "sync/atomic.Uintptr", "_", summarise_atomic, "atomic" },
	{ "sync/atomic.Value", NULL, summarise_atomic, "atomic" },
	{ "bytes.Buffer", "lastRead", summarise_buffer, "bytes.Buffer" },
	{ "strings.Builder", "addr", summarise_builder, "strings.Builder" },
	{ "math/big.Int", "abs", summarise_big_int, "big.Int" },
	{ "reflect.Value", "ptr", summarise_reflected, "reflect.Value" },
};

static bool has_field(const struct value_type *type, const char *path)
{
	struct value_member member;

	for (size_t length; (length = strcspn(path, ".")); path += length + (path[length] == '.')) {
		if (!value_type_find_field(type, path, length, &member))
			return false;
		type = member.type;
	}
	return true;
}

/* With no field to check, a name counts only if it has its package. */
static size_t find_summary(const struct value_type *type)
{
	size_t i = 0;

	while (i < COUNT_OF(summaries) &&
	       !(go_type_may_be(type->name, summaries[i].type) &&
		 (summaries[i].field ? has_field(type, summaries[i].field)
				     : strchr(type->name, '.') != NULL)))
		i++;
	return i;
}

bool go_summary_add(struct formatter *formatter, struct value value)
{
	struct map *known = value_decoder_summaries(value.payload->decoder);
	uint64_t number = map_get(known, (uintptr_t)value.type);
	size_t start = formatter->text->size;

	if (!number)
		map_put(known, (uintptr_t)value.type, number = find_summary(value.type) + 1);
	if (number > COUNT_OF(summaries))
		return false;

	const struct summary *summary = &summaries[number - 1];

	if (summary->label)
		buffer_printf(formatter->text, "%s(", summary->label);
	if (!summary->add(formatter, value)) {
		formatter->text->size = start;
		return false;
	}
	formatter_add(formatter, summary->label ? ")" : "");
	return true;
}
