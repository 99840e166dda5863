/*
 * Reads every signature of a gc program twice, from its DWARF and as if it had none. Prints a line
 * for each value that differs in type or place, and then the totals as JSON.
 */
#include <stdio.h>

#include "utils/program/go/named_types.h"
#include "utils/program/go/runtime.h"
#include "utils/program/go/values.h"
#include "utils/recording/capture/dwarf_function.h"
#include "utils/recording/capture/raw_words.h"
#include "utils/recording/capture/stripped_function.h"

/* Wrappers are compared too, but not counted as functions. */
static struct {
	size_t functions, typed_functions, typed_receivers, raw_functions, unplaced_functions;
	size_t typed_values, raw_words, incomparable;
} totals;

static struct map equal_pairs;

/* DWARF also spells out types that have no name. A map's package is not always described. */
static bool has_same_name(const struct value_type *own, const struct value_type *dwarf)
{
	if (*own->name && own->kind != VALUE_MAP && own->kind != VALUE_ADDRESS)
		return strcmp(own->name, dwarf->name) == 0;
	return own->kind != VALUE_STRUCT || !*dwarf->name || strstr(dwarf->name, "struct {");
}

/* The part that differs, or NULL. */
static const struct value_type *difference(const struct value_type *own,
					   const struct value_type *dwarf)
{
	uint64_t pair = (uintptr_t)own * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)dwarf;
	const struct value_type *part = NULL;

	if (map_get(&equal_pairs, pair))
		return NULL;
	if (own->kind != dwarf->kind || own->size != dwarf->size || own->extent != dwarf->extent ||
	    own->member_count != dwarf->member_count || !own->element != !dwarf->element ||
	    !has_same_name(own, dwarf) ||
	    (own->map && memcmp(own->map, dwarf->map, sizeof(*own->map)) != 0))
		return own;
	if (own->element)
		part = difference(own->element, dwarf->element);
	for (size_t i = 0; !part && i < own->member_count; i++) {
		const struct value_member *one = &own->members[i], *other = &dwarf->members[i];

		part = strcmp(one->name, other->name) != 0 || one->offset != other->offset
			       ? own
			       : difference(one->type, other->type);
	}
	map_put(&equal_pairs, pair, !part);
	return part;
}

static bool lies_within(const struct place *own, const struct place *dwarf)
{
	for (const struct piece *piece = own->pieces; piece < own->pieces + own->count; piece++) {
		struct place part = *dwarf;

		place_narrow(&part, piece->offset, piece->size);
		if (part.count != 1 || part.pieces[0].source != piece->source ||
		    part.pieces[0].from != piece->from || part.pieces[0].size != piece->size)
			return false;
	}
	return true;
}

static void compare(const char *function, const char *side, const slot_list *own,
		    const slot_list *dwarf, bool is_cut)
{
	if (own->count != dwarf->count && !(is_cut && own->count < dwarf->count)) {
		fprintf(stderr, "%s: DWARF lists %zu of %s, not %zu\n", function, dwarf->count,
			side, own->count);
		totals.incomparable++;
		return;
	}
	for (size_t i = 0; i < own->count; i++) {
		const struct slot *one = &own->items[i], *other = &dwarf->items[i];
		bool is_raw = is_raw_type(one->type);

		if (!one->place.is_known || one->type->kind == VALUE_UNKNOWN ||
		    !other->place.is_known)
			continue;

		const struct value_type *part = is_raw ? NULL : difference(one->type, other->type);

		if (part)
			printf("%s: %s%zu has another type, in '%s'\n", function, side, i + 1,
			       part->name);
		if (!lies_within(&one->place, &other->place))
			printf("%s: %s%zu has another place\n", function, side, i + 1);
		totals.raw_words += is_raw ? one->place.count : 0;
		totals.typed_values += !is_raw;
	}
}

static bool is_typed(const struct slot *slot)
{
	return slot->type->kind != VALUE_UNKNOWN && !is_raw_type(slot->type);
}

static void count(const struct prototype *own, bool is_whole)
{
	bool is_placed = true;

	vector_for_each(slot, &own->arguments)
		is_placed &= slot->place.is_known;
	totals.functions++;
	if (is_whole) {
		totals.typed_functions++;
	} else if (own->arguments.count) {
		totals.typed_receivers += is_typed(&own->arguments.items[0]);
		*(is_placed ? &totals.raw_functions : &totals.unplaced_functions) += 1;
	}
}

static void read_twice(struct descriptor_types *types, struct binary *binary,
		       const struct code_function *function, enum convention convention)
{
	struct prototype own = { 0 }, dwarf = { 0 };
	struct gc_method method;
	bool is_whole = gc_method_of(binary, function, &method) && method.has_signature;

	stripped_function_read(types, binary, function, convention, &own);
	if (is_whole && (!own.arguments.count || !is_typed(vector_last(&own.arguments))))
		printf("%s: its signature was refused\n", function->symbol);
	if (!(function->flags & CODE_GENERATED))
		count(&own, is_whole);
	if (own.arguments.count &&
	    dwarf_function_read(types->shared, binary, function, convention, &dwarf)) {
		compare(function->symbol, "arg", &own.arguments, &dwarf.arguments, own.is_variadic);
		if (is_whole && !gc_dwarf_lacks_results(binary))
			compare(function->symbol, "retval", &own.results, &dwarf.results, false);
	}
	prototype_free(&own);
	prototype_free(&dwarf);
}

int main(int argc, char **argv)
{
	struct error error = { "give a program that gc built" };
	struct binary *binary = argc == 2 ? binary_open(argv[1], &error) : NULL;
	const struct go_runtime *runtime = binary ? go_runtime_read(binary, &error) : NULL;
	static struct type_pool pool;
	static struct descriptor_types descriptors;
	static struct dwarf_types types = { .pool = &pool, .descriptors = &descriptors };
	size_t function_count;

	if (!runtime) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	descriptors.shared = &types;

	const struct code_function *functions = binary_functions(binary, &function_count);

	for (size_t i = 0; i < function_count; i++)
		if (!(functions[i].flags & (CODE_ASSEMBLY | CODE_RUNTIME)))
			read_twice(&descriptors, binary, &functions[i],
				   runtime->register_abi ? CONVENTION_GO_REGISTERS
							 : CONVENTION_GO_STACK);
	printf("{\"functions\": %zu, \"typed_functions\": %zu, \"typed_receivers\": %zu, "
	       "\"raw_functions\": %zu, \"unplaced_functions\": %zu, \"typed_values\": %zu, "
	       "\"raw_words\": %zu, \"incomparable\": %zu}\n",
	       totals.functions, totals.typed_functions, totals.typed_receivers,
	       totals.raw_functions, totals.unplaced_functions, totals.typed_values,
	       totals.raw_words, totals.incomparable);
	return 0;
}
