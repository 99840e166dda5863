/* A method has the types that its receiver's descriptor lists. Any other function has raw words. */
#include "utils/recording/capture/stripped_function.h"

#include "utils/program/go/named_types.h"
#include "utils/program/go/values.h"
#include "utils/recording/capture/raw_words.h"

#define MAX_PARAMETERS 256

static bool add_slot(struct descriptor_types *types, struct binary *binary, uint64_t descriptor,
		     slot_list *slots)
{
	const struct value_type *type = descriptor_type(types, binary, descriptor, FULL_REACH);

	vector_push(slots, (struct slot){ .name = "", .type = type });
	return type->kind != VALUE_UNKNOWN;
}

static bool add_parameters(struct descriptor_types *types, struct binary *binary,
			   const struct gc_method *method, struct prototype *prototype)
{
	size_t count = method->argument_count + method->result_count;
	uint64_t descriptor;

	if (!method->has_signature || count > MAX_PARAMETERS)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!binary_pointer(binary, method->parameters + i * VALUE_WORD, &descriptor) ||
		    !add_slot(types, binary, descriptor,
			      i < method->argument_count ? &prototype->arguments
							 : &prototype->results))
			return false;
	return true;
}

void stripped_function_read(struct descriptor_types *types, struct binary *binary,
			    const struct code_function *function, enum convention convention,
			    struct prototype *prototype)
{
	struct gc_method method;
	struct prototype typed = { 0 };

	if (function->flags & CODE_ASSEMBLY)
		return;

	bool has_receiver = gc_method_of(binary, function, &method) &&
			    add_slot(types, binary, method.receiver, &typed.arguments);
	bool is_whole = has_receiver && add_parameters(types, binary, &method, &typed);
	uint64_t area = abi_place(convention, &typed);
	uint64_t stated_area =
		ALIGN_UP((uint64_t)gc_argument_area(binary, function->address), VALUE_WORD);

	/* The pclntab's size of the arguments is a second opinion on the signature. */
	if (is_whole && area == stated_area) {
		*prototype = typed;
		return;
	}
	if (convention == CONVENTION_GO_REGISTERS)
		raw_words_read(binary, function, types->shared->pool, prototype);
	/* A receiver comes first, so its place does not depend on what follows. */
	if (has_receiver && !method.has_signature && area <= stated_area &&
	    prototype->arguments.count)
		prototype->arguments.items[0] = typed.arguments.items[0];
	prototype_free(&typed);
}
