/* For `record --where`: the values that the condition names, and its test in the probe. */
#include "utils/recording/capture/tested.h"

static bool is_chosen(const slot_list *chosen, const char *name)
{
	vector_for_each(slot, chosen)
		if (strcmp(slot->name, name) == 0)
			return true;
	return false;
}

/* A field behind an interface cannot be named, but what holds the interface can. */
static void add_longest_stem(struct tested_paths *tested, size_t index,
			     const struct selector *selector, slot_list *chosen)
{
	struct type_pool *pool = selector->types->pool;
	struct bytes stem = value_path_stem(condition_path(tested->condition, index));
	struct value_spec spec;
	struct error ignored;

	for (const uint8_t *end = stem.data + stem.size; end;
	     end = memrchr(stem.data, '.', (size_t)(end - stem.data))) {
		const char *text =
			type_pool_text(pool, (const char *)stem.data, (size_t)(end - stem.data));
		struct slot slot;

		if (!value_spec_parse(text, pool, &spec, &ignored))
			continue;

		struct side_spec wanted = { &spec, spec.target == SPEC_RESULT };

		if (select_value(selector, &wanted, &slot))
			continue;
		if (wanted.is_result)
			tested->results |= 1ULL << index;
		else if (!is_chosen(chosen, slot.name))
			vector_push(chosen, slot);
		return;
	}
}

void tested_add_arguments(struct tested_paths *tested, const struct selector *selector,
			  const struct program_settings *settings, slot_list *chosen)
{
	struct signature signature = { 0 };
	const char *path;

	program_build(chosen, settings, selector->types->pool, &signature.arguments);
	for (size_t i = 0; (path = condition_path(tested->condition, i)); i++)
		if (!value_path_place(path, &signature, settings->limits.bytes).type)
			add_longest_stem(tested, i, selector, chosen);
}

static const char *describe_arguments(const char *function, const struct parameter_list *arguments,
				      struct type_pool *pool)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "%s has %s", function, arguments->count ? "" : "none");
	for (size_t i = 0; i < arguments->count; i++) {
		buffer_add_text(&text, i ? ", " : "");
		if (*arguments->items[i].name)
			buffer_add_text(&text, arguments->items[i].name);
		else
			buffer_printf(&text, "arg%zu", i + 1);
	}
	return type_pool_keep(pool, buffer_text(&text));
}

const struct capture_program *tested_program(struct tested_paths *tested, const char *function,
					     const struct capture_program *program,
					     const struct signature *signature,
					     struct type_pool *pool)
{
	struct signature arguments = { .arguments = signature->arguments };
	struct buffer bytes = { 0 };
	uint64_t named = 0;
	const char *path;

	if (!tested->example)
		tested->example = describe_arguments(function, &signature->arguments, pool);
	for (size_t i = 0; program && (path = condition_path(tested->condition, i)); i++)
		named |= (uint64_t)value_path_place(path, &arguments, 0).has_root << i;
	if (!named)
		return program;
	tested->arguments |= named;
	buffer_add(&bytes, program, program->size);
	condition_for_probe(tested->condition, &arguments, program->limits.bytes, &bytes);
	while (bytes.size % VALUE_WORD)
		buffer_add_byte(&bytes, 0);

	struct capture_program *longer = type_pool_keep(pool, bytes.bytes);

	longer->condition = program->size;
	longer->size = (uint32_t)bytes.size;
	return longer;
}

bool tested_check(const struct tested_paths *tested, struct error *error)
{
	const char *path;

	for (size_t i = 0; tested->example && (path = condition_path(tested->condition, i)); i++) {
		if (tested->arguments >> i & 1)
			continue;
		if (tested->results >> i & 1)
			return fail(error,
				    "--where: %s is a result, which is not known when the call "
				    "begins; record with -a, and give --where when reading",
				    path);
		return fail(error, "--where: no function that -F names has an argument %s; %s",
			    path, tested->example);
	}
	return true;
}
