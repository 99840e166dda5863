/* The signature of a function that gc compiled, with what its DWARF leaves out or repeats. */
#include "utils/program/go/values.h"
#include "utils/recording/capture/dwarf_reader.h"

#define MAX_SCOPES 32

static bool holds_entry(Dwarf_Die *parent, const Dwarf_Die *entry)
{
	die_for_each_child(child, parent)
		if (child.addr == entry->addr)
			return true;
	return false;
}

/* A function that defers lists some results twice. */
static bool is_repeated(text_list *names, const char *name)
{
	vector_for_each(earlier, names)
		if (strcmp(*earlier, name) == 0 && strcmp(name, "_") != 0)
			return true;
	vector_push(names, name);
	return false;
}

/* The parameters of an inlined closure may be listed among the function's own. */
static bool is_foreign(struct reader *reader, Dwarf_Die *parameter)
{
	Dwarf_Die origin;

	return die_reference(parameter, DW_AT_abstract_origin, &origin) &&
	       !holds_entry(&reader->declared, &origin);
}

static void read_gc_parameters(struct reader *reader)
{
	struct prototype *prototype = reader->prototype;
	text_list names = { 0 };

	die_for_each_child(child, &reader->concrete) {
		if (!is_parameter(&child) || names.count == MAX_PARAMETERS ||
		    is_foreign(reader, &child) || is_repeated(&names, die_name(&child)))
			continue;

		struct slot slot = slot_of(reader, &child);

		if (die_flag(&child, DW_AT_variable_parameter)) {
			vector_push(&prototype->results, slot);
		} else if (!die_is_named(&child, ".dict")) {
			vector_push(&prototype->arguments, slot);
			vector_push(&reader->stated, stated_place(reader, &child, &slot));
		}
	}
	vector_free(&names);
}

/* Where generic code takes its dictionary, or -1. A closure has it in its context. */
static int dictionary_position(const char *name, size_t arguments)
{
	const char *end = strrchr(name, ']');

	if (!strstr(name, "[go.shape.") || !end)
		return -1;

	const char *method = end + strspn(end, "]).");
	bool is_closure = strpbrk(method, ".-") ||
			  (strncmp(method, "func", 4) == 0 && method[4] >= '0' && method[4] <= '9');
	/* The compilers that number their shapes put it before the receiver. */
	bool comes_first = !*method || (end[-2] == '_' && end[-1] >= '0' && end[-1] <= '9');

	return is_closure ? -1 : !comes_first && arguments;
}

/* Whether the compiler rewrote a loop over a function, for which it makes up variables. */
static bool ranges_over_function(Dwarf_Die *scope, unsigned depth)
{
	static const char *const made_up[] = { "#yield", "#next", "#state" };

	die_for_each_child(child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && depth && ranges_over_function(&child, depth - 1))
			return true;
		for (size_t i = 0; tag == DW_TAG_variable && i < COUNT_OF(made_up); i++)
			if (strstr(die_name(&child), made_up[i]))
				return true;
	}
	return false;
}

/* Such a loop takes the results that have no name out of DWARF, and nothing tells how many. */
static void doubt_named_results(struct reader *reader)
{
	slot_list *results = &reader->prototype->results;
	struct binary_symbol body;
	bool all_named = results->count;

	vector_for_each(result, results)
		all_named &= *result->name != '\0';
	if (!all_named)
		return;

	char *body_name = xasprintf("%s-range1", reader->function->symbol);

	if (binary_find_symbol(reader->types->binary, body_name, &body) ||
	    ranges_over_function(&reader->concrete, MAX_SCOPES))
		vector_for_each(result, results)
			result->place.is_known = false;
	free(body_name);
}

static void place_gc_parameters(struct reader *reader)
{
	static const struct value_type word = { .kind = VALUE_ADDRESS,
						.size = VALUE_WORD,
						.align = VALUE_WORD };
	slot_list *arguments = &reader->prototype->arguments;
	int dictionary = dictionary_position(die_name(&reader->declared), arguments->count);

	if (dictionary >= 0) {
		vector_insert(arguments, dictionary, (struct slot){ .type = &word });
		vector_insert(&reader->stated, dictionary, (struct place){ 0 });
	}

	uint64_t area = abi_place(reader->convention, reader->prototype);
	uint32_t stated_area = gc_argument_area(reader->types->binary, reader->function->address);

	abi_allow_for_blanks(reader->convention, reader->prototype, reader->stated.items,
			     area == ALIGN_UP((uint64_t)stated_area, VALUE_WORD));
	if (dictionary >= 0)
		vector_remove(arguments, dictionary);
	if (gc_dwarf_lacks_results(reader->types->binary))
		reader->prototype->results.count = 0;
}

void read_gc_signature(struct reader *reader)
{
	read_gc_parameters(reader);
	place_gc_parameters(reader);
	doubt_named_results(reader);
}
