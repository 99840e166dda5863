/* Puts together the messages of Go's standard errors from their fields, running no code. */
#include <ctype.h>

#include "utils/trace/values/go_library.h"
#include "utils/trace/values/scalar.h"

#define MAX_WRAPPING 8
/* Joined errors may share parts. */
#define MAX_ERRORS 256

/* {Field} stands for a string or another error, and {"Field} for a quoted string. */
static const struct {
	const char *type, *message;
} templates[] = {
	{ "errors.errorString", "{s}" },
	{ "fmt.wrapError", "{msg}" },
	{ "fmt.wrapErrors", "{msg}" },
	{ "fs.PathError", "{Op} {Path}: {Err}" },
	{ "os.PathError", "{Op} {Path}: {Err}" },
	{ "os.LinkError", "{Op} {Old} {New}: {Err}" },
	{ "os.SyscallError", "{Syscall}: {Err}" },
	{ "exec.Error", "exec: {\"Name}: {Err}" },
	{ "url.Error", "{Op} {\"URL}: {Err}" },
	{ "strconv.NumError", "strconv.{Func}: parsing {\"Num}: {Err}" },
	{ "json.SyntaxError", "{msg}" },
	{ "context.deadlineExceededError", "context deadline exceeded" },
	{ "poll.DeadlineExceededError", "i/o timeout" },
};

struct message {
	struct buffer *text;
	bool is_for_people, is_cut;
	unsigned depth, errors;
};

static bool add_error(struct message *message, struct value error);

/* Go's texts are the C library's, with a small first letter. */
static void add_errno(struct buffer *text, struct value error)
{
	__int128 number = value_integer(error);
	const char *meaning =
		number > 0 && number < INT16_MAX ? strerrordesc_np((int)number) : NULL;

	if (meaning) {
		buffer_printf(text, "%c%s", islower(meaning[1]) ? tolower(*meaning) : *meaning,
			      meaning + 1);
	} else {
		buffer_add_text(text, "errno ");
		spell_decimal(text, number);
	}
}

static bool add_field(struct message *message, struct value error, const char *name)
{
	struct value field;
	struct value_text text;
	bool is_quoted = *name == '"';

	if (!value_field(error, name + is_quoted, &field))
		return false;
	if (field.type->kind == VALUE_INTERFACE)
		return value_unwrap(field, &field) == TARGET_COPIED && add_error(message, field);
	if (!value_text(field, &text))
		return false;
	if (is_quoted) {
		spell_text(message->text, text);
	} else {
		buffer_add(message->text, text.bytes.data, text.bytes.size);
		message->is_cut = text.is_cut;
	}
	return true;
}

static bool add_template(struct message *message, struct value error, const char *template)
{
	for (; *template && !message->is_cut; template ++) {
		char name[16] = { 0 };

		if (*template != '{') {
			buffer_add_byte(message->text, *template);
			continue;
		}
		memcpy(name, template + 1, strcspn(template + 1, "}"));
		template += strlen(name) + 1;
		if (!add_field(message, error, name))
			return false;
	}
	return true;
}

static bool add_joined(struct message *message, struct value error)
{
	struct value list, items, held;

	if (!value_field(error, "errs", &list) || list.type->kind != VALUE_SLICE ||
	    list.type->element->kind != VALUE_INTERFACE)
		return false;
	value_follow(list, &items);
	for (uint64_t i = 0; i < value_word(list, 1) && !message->is_cut; i++) {
		struct value item = value_item(items, list.type->element, i);

		if ((message->is_cut = !value_is_captured(item)))
			return i;
		buffer_add_text(message->text, i ? "\n" : "");
		if (value_unwrap(item, &held) != TARGET_COPIED || !add_error(message, held))
			return false;
	}
	return true;
}

/* A string or an address, with `before` it unless it is empty. */
static bool add_optional(struct message *message, const char *before, struct value error,
			 const char *name)
{
	struct value field;

	if (!value_field(error, name, &field))
		return false;
	if (message->is_cut || !value_word(field, field.type->kind == VALUE_STRING))
		return true;
	buffer_add_text(message->text, before);
	return field.type->kind == VALUE_STRING ? add_field(message, error, name)
						: go_address_text(field, message->text);
}

static bool add_network_error(struct message *message, struct value error)
{
	struct value source;

	if (strcmp(error.type->name, "net.DNSError") == 0)
		return add_template(message, error, "lookup {Name}") &&
		       add_optional(message, " on ", error, "Server") &&
		       add_template(message, error, ": {Err}");
	return strcmp(error.type->name, "net.OpError") == 0 &&
	       value_field(error, "Source", &source) && add_field(message, error, "Op") &&
	       add_optional(message, " ", error, "Net") &&
	       add_optional(message, " ", error, "Source") &&
	       add_optional(message, value_is_nil(source) ? " " : "->", error, "Addr") &&
	       add_template(message, error, ": {Err}");
}

static bool add_known_error(struct message *message, struct value error)
{
	if (error.type->kind == VALUE_POINTER && value_follow(error, &error) != TARGET_COPIED &&
	    error.type->size)
		return false;
	if (strcmp(error.type->name, "syscall.Errno") == 0 && value_is_captured(error)) {
		add_errno(message->text, error);
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(templates); i++)
		if (strcmp(error.type->name, templates[i].type) == 0)
			return add_template(message, error, templates[i].message);
	if (!message->is_for_people)
		return false;
	return strcmp(error.type->name, "errors.joinError") == 0
		       ? add_joined(message, error)
		       : add_network_error(message, error);
}

static bool add_error(struct message *message, struct value error)
{
	bool is_known = ++message->depth <= MAX_WRAPPING && ++message->errors <= MAX_ERRORS &&
			value_is_captured(error) && add_known_error(message, error);

	message->depth--;
	return is_known;
}

bool go_error_message(struct value held, bool is_for_people, struct buffer *text, bool *is_cut)
{
	struct message message = { .text = text, .is_for_people = is_for_people };
	size_t start = text->size;
	bool is_known = add_error(&message, held);

	if (!is_known)
		text->size = start;
	*is_cut = message.is_cut;
	return is_known;
}
