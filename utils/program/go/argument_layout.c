/* Decodes the funcdata that the compiler's EmitArgInfo writes. */
#include "utils/program/go/argument_layout.h"

#include <ctype.h>

#include "utils/program/go/pclntab.h"
#include "utils/program/go/runtime.h"

#define LONGEST_LAYOUT 171

/* Any lower byte is a word's offset, and its size follows. */
enum layout_code {
	FIRST_CODE = 0xf0,
	OFFSET_TOO_LARGE = 0xfb,
	LEFT_OUT = 0xfc,
	END_AGGREGATE = 0xfd,
	START_AGGREGATE = 0xfe,
	END = 0xff,
};

static bool add_word(struct gc_argument_layout *layout, struct gc_parameter *parameter,
		     struct gc_word word, uint32_t area)
{
	if (!word.size || word.size > sizeof(uint64_t) || (word.size & (word.size - 1)) ||
	    word.offset + word.size > area || layout->word_count == COUNT_OF(layout->words))
		return false;
	/* After a gap, a word would be shown in another's place. */
	if (parameter->is_cut)
		return true;
	if (parameter->count) {
		struct gc_word last = layout->words[layout->word_count - 1];

		if (word.offset < last.offset + last.size)
			return false;
	}
	layout->words[layout->word_count++] = word;
	parameter->count++;
	return true;
}

static bool read_parameter(struct cursor *codes, uint32_t area, struct gc_argument_layout *layout)
{
	struct gc_parameter *parameter = &layout->parameters[layout->parameter_count++];
	int depth = 0;

	parameter->first = layout->word_count;
	do {
		uint8_t code = cursor_number(codes, 1);

		if (code == START_AGGREGATE || code == END_AGGREGATE) {
			depth += code == START_AGGREGATE ? 1 : -1;
			parameter->is_aggregate = true;
		} else if (code == LEFT_OUT || code == OFFSET_TOO_LARGE) {
			parameter->is_cut = true;
		} else if (code >= FIRST_CODE ||
			   !add_word(layout, parameter,
				     (struct gc_word){ code, cursor_number(codes, 1) }, area)) {
			return false;
		}
	} while (depth > 0);
	return !depth;
}

static bool is_closure_suffix(const char *suffix)
{
	return strpbrk(suffix, ".-") ||
	       (starts_with(suffix, "func") && isdigit((uint8_t)suffix[4]));
}

static void find_omission(const struct pclntab *table, const struct gc_function *function,
			  bool is_generated, struct gc_argument_layout *layout)
{
	const char *name = function->name, *end = strrchr(name, ']');

	if (!end)
		return;

	const char *suffix = end + strspn(end, "]).");
	const char *own = name + go_package_length(name);
	bool has_pointer_receiver = starts_with(own, ".(*");
	/* A method may have type parameters of its own, after its name. */
	bool is_method = *suffix || has_pointer_receiver ||
			 (*own && own[1 + strcspn(own + 1, ".[")] == '.') || strstr(own, "].");

	if (is_closure_suffix(suffix) || is_generated || function->id == table->wrapper_id)
		layout->omission = GC_OMITS_PARAMETER;
	else if (is_method && function->start_line) /* both came with Go 1.20 */
		layout->omission = GC_OMITS_RECEIVER;
	else
		layout->omission = GC_OMITS_DICTIONARY;
	layout->omits_one_word = layout->omission == GC_OMITS_DICTIONARY ||
				 (has_pointer_receiver && !is_closure_suffix(suffix));
}

bool gc_argument_layout_read(struct binary *binary, const struct code_function *function,
			     struct gc_argument_layout *layout)
{
	const struct pclntab *table = binary->pclntab;
	struct gc_function record;

	*layout = (struct gc_argument_layout){ 0 };
	if (!table || !pclntab_function_at(table, function->address, &record))
		return false;

	uint64_t address = pclntab_function_data(table, &record, GC_ARGUMENT_SHAPES);
	struct cursor codes = binary_cursor(binary, address);

	codes.left = MIN(codes.left, LONGEST_LAYOUT);
	while (address && codes.left && *codes.next != END && *codes.next != LEFT_OUT)
		if (layout->parameter_count == COUNT_OF(layout->parameters) ||
		    !read_parameter(&codes, record.argument_area, layout))
			return false;
	if (!address || !codes.left)
		return false;
	layout->is_cut = *codes.next == LEFT_OUT;
	find_omission(table, &record, function->flags & CODE_GENERATED, layout);
	return true;
}

bool gc_grows_stack(struct binary *binary, uint64_t address)
{
	struct gc_function function;

	return pclntab_function_at(binary->pclntab, address, &function) &&
	       function.entry == address && starts_with(function.name, "runtime.morestack");
}
