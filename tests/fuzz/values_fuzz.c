/*
 * An input is a line of -A specs, a line with a condition, and bytes. The bytes serve twice: as
 * the registers and memory from which the specs are captured, and as a stored signature, a dynamic
 * type and a payload, each after its length.
 */
#include "libmcount/capture.c"	     /* NOLINT(bugprone-suspicious-include): it is in no stage */
#include "libmcount/maps.c"	     /* NOLINT(bugprone-suspicious-include) */
#include "libmcount/struct_fields.c" /* NOLINT(bugprone-suspicious-include) */
#include "tests/unit/check.h"
#include "utils/base/escape.h"
#include "utils/recording/capture/program.h"
#include "utils/recording/capture/selection.h"
#include "utils/show/text/short_paths.h"
#include "utils/trace/values/condition.h"

#define STACK_BYTES (1 << 20)

static struct bytes memory;

/* Addresses wrap around, so that most pointers lead somewhere. */
bool agent_read(void *to, uint64_t from, size_t size)
{
	if (from >> 63 || !memory.size)
		return false;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)to)[i] = memory.data[(from + i) % memory.size];
	return true;
}

static struct known_struct *known_structs;

struct known_struct *known_structs_for(uint64_t type)
{
	return type % 3 ? known_structs : NULL;
}

void keep_words(const struct registers *registers UNUSED, uint32_t tag UNUSED,
		const uint64_t words[2] UNUSED)
{
}

void recall_words(const struct registers *registers UNUSED, uint32_t tag, uint64_t words[2])
{
	agent_read(words, tag, 2 * sizeof(*words));
}

static char *take_line(struct bytes *input)
{
	const uint8_t *end = memchr(input->data, '\n', input->size);
	size_t length = end ? (size_t)(end - input->data) : input->size, taken = length + !!end;
	char *line = xstrndup((const char *)input->data, length);

	*input = (struct bytes){ input->data + taken, input->size - taken };
	return line;
}

/* In an allocation of its own, so that reading past its end is caught. */
static struct bytes take_counted(struct bytes *input, struct type_pool *pool)
{
	uint16_t size;

	if (input->size <= sizeof(size))
		return (struct bytes){ 0 };
	memcpy(&size, input->data, sizeof(size));
	size = MIN(size, input->size - sizeof(size));

	struct bytes taken = { type_pool_copy(pool, input->data + sizeof(size), size), size };

	*input = (struct bytes){ input->data + sizeof(size) + size,
				 input->size - sizeof(size) - size };
	return taken;
}

static struct bytes look_up(const void *attachments, enum attachment_kind kind, uint64_t key UNUSED)
{
	return ((const struct bytes *)attachments)[kind == ATTACHMENT_TYPE];
}

static void check_printable(struct buffer *text)
{
	uint32_t code;

	for (size_t at = 0, length; at < text->size; at += length) {
		length = utf8_decode(text->bytes + at, text->size - at, &code);
		CHECK_THAT(length && !utf8_is_control(code),
			   "byte %zu of the text is not printable", at);
	}
}

static void shorten(void *paths, const char *name, struct buffer *text)
{
	short_paths_spell(paths, name, text);
}

static void spell_for_people(struct value_decoder *decoder, struct bytes payload,
			     struct buffer *text)
{
	static const size_t widths[] = { 0, 20, 400 };
	struct short_paths paths = { 0 };

	for (size_t i = 0; i < COUNT_OF(widths); i++) {
		struct value_style style = { widths[i], i % 2 * payload.size, shorten, &paths };

		format_values(decoder, 1, payload, FORMAT_NAMES, &style, text);
		format_values(decoder, 1, payload, FORMAT_RESULTS | FORMAT_GROUPED, &style, text);
		format_channel_operation(decoder, 1, payload, &style, text);
	}
	short_paths_free(&paths);
}

static void read_payload(const struct bytes attachments[2], struct bytes payload,
			 const struct condition *condition, bool is_sound)
{
	struct value_decoder *decoder = value_decoder_create(look_up, attachments);
	struct call_values call = { 1, payload, payload };
	struct buffer text = { 0 };

	format_values(decoder, 1, payload, FORMAT_NAMES, NULL, &text);
	CHECK(!is_sound || strcmp(buffer_text(&text), "<damaged values>") != 0);
	format_values(decoder, 1, payload, FORMAT_RESULTS | FORMAT_GROUPED, NULL, &text);
	spell_for_people(decoder, payload, &text);
	if (condition) {
		condition_test(condition, decoder, &call);
		value_path_format(condition_path(condition, 0), decoder, &call, &text);
	}
	check_printable(&text);
	buffer_free(&text);
	value_decoder_free(decoder);
}

static void choose_slots(char *line, enum convention convention, struct type_pool *pool,
			 slot_list *chosen)
{
	struct value_spec specs[16];
	side_spec_list sides = { 0 };
	struct prototype prototype = { 0 };
	struct dwarf_types types = { .pool = pool };
	struct selector selector = { .types = &types,
				     .prototype = &prototype,
				     .is_go = convention != CONVENTION_C };
	struct error error;
	struct slot slot;

	for (char *word; sides.count < COUNT_OF(specs) && (word = strsep(&line, ","));) {
		struct value_spec *spec = &specs[sides.count];

		/* A type that is named needs a binary. */
		if (value_spec_parse(word, pool, spec, &error) && !spec->type_name)
			vector_push(&sides,
				    (struct side_spec){ spec, spec->target == SPEC_RESULT });
	}
	prototype_extend(&prototype, convention, selector.is_go, &sides, pool);
	vector_for_each(side, &sides)
		if (!select_value(&selector, side, &slot))
			vector_push(chosen, slot);
	vector_free(&sides);
	vector_free(&prototype.arguments);
	vector_free(&prototype.results);
}

/* No spec leads to a map's entries, a context or an operand, so types are made into those. */
static void vary_slots(slot_list *slots, struct type_pool *pool)
{
	vector_for_each(slot, slots) {
		struct value_type *type = type_pool_copy(pool, slot->type, sizeof(*type));
		const struct value_type *text = type_pool_add(pool, VALUE_STRING, 16, NULL);
		struct capture_map layout;

		if (!agent_read(&layout, 0, sizeof(layout)) || layout.size % 2)
			continue;
		layout.key.size = layout.value.size = text->size;
		layout.key.at = 0;
		if (type->kind == VALUE_MAP)
			value_map_set_entries(type, text, text, layout, pool);
		if (type->kind == VALUE_INTERFACE)
			type->name = "context.Context";
		type->source.steps = layout.groups;
		slot->type = type;
	}
}

static void capture_and_read(const slot_list *slots, struct bytes dynamic_type,
			     const struct condition *condition, struct type_pool *pool)
{
	static uint8_t stack[STACK_BYTES];
	static const struct program_settings settings = {
		.limits = { 128, 16, 256 },
		.descriptors = { 8, 24, 32, 32, 24, 16, 0, 8, 0 },
	};
	struct signature signature = { .max_items = settings.limits.items };
	const struct capture_program *program =
		program_build(slots, &settings, pool, &signature.arguments);
	struct registers registers = { 0 };
	struct buffer stored = { 0 };

	if (!program)
		return;
	agent_read(&registers, 0, sizeof(registers));
	agent_read(stack, 0, sizeof(registers));
	registers.general[REGISTER_STACK] = (uintptr_t)stack;

	uint8_t *payload = type_pool_keep(pool, xcalloc(program->max_payload, 1));
	size_t size = capture_run(program, &registers, payload);

	CHECK(size && size <= program->max_payload);
	signature_encode(&signature, &stored);
	read_payload((struct bytes[]){ { stored.bytes, stored.size }, dynamic_type },
		     (struct bytes){ type_pool_copy(pool, payload, size), size }, condition, true);
	buffer_free(&stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size };
	struct type_pool pool = { 0 };
	char *specs = type_pool_keep(&pool, take_line(&input));
	const char *where = type_pool_keep(&pool, take_line(&input));
	struct error error;
	struct condition *condition = condition_parse(&(text_list){ &where, 1, 1 }, &error);
	struct bytes attachments[2];
	slot_list slots = { 0 };

	memory = input;
	known_structs = type_pool_keep(&pool, xcalloc(KNOWN_STRUCTS, sizeof(*known_structs)));
	attachments[0] = take_counted(&input, &pool);
	attachments[1] = take_counted(&input, &pool);
	read_payload(attachments, take_counted(&input, &pool), condition, false);
	choose_slots(specs, size % (CONVENTION_GO_STACK + 1), &pool, &slots);
	vary_slots(&slots, &pool);
	capture_and_read(&slots, attachments[1], condition, &pool);
	vector_free(&slots);
	condition_free(condition);
	type_pool_free(&pool);
	return 0;
}
