/* What a function's payloads hold, and how a trace stores that. doc/format.md has the layout. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/trace/model/model.h"
#include "utils/trace/values/type.h"

struct parameter {
	const char *name; /* "" if it has none; a path, for a field that was asked for */
	const struct value_type *type;
	uint32_t at, size; /* in the payload; less than the type's size if it was cut */
};

/*
 * Parameters whose names start so come last, and are not the function's own: they hold what it
 * reaches only through an untyped pointer, or writes behind one. A condition leaves out the mark.
 */
#define OPERAND_MARK '+'
#define OPERAND_CHANNEL "+channel" /* alone, it is being closed */
#define OPERAND_SENT "+sent"
#define OPERAND_RECEIVING "+receiving" /* only says that the results will have the next */
#define OPERAND_RECEIVED "+received"
#define OPERAND_READING "+reading" /* likewise */
#define OPERAND_READ "+read"
#define OPERAND_SELECTING "+selecting" /* of either side: its second word counts the sends */
#define OPERAND_SELECTED "+selected"

/* Arguments, or results. */
struct parameter_list {
	const struct parameter *items;
	size_t count;
	uint32_t fixed_size; /* where the payload's blocks start */
	size_t operands; /* once decoded, they follow the items and are not counted among them */
};

struct signature {
	bool is_go;
	bool is_variadic; /* arguments follow that were not captured */
	uint32_t max_items;
	struct parameter_list arguments, results;
};

/*
 * In an annotated payload this bit tells the key of an ATTACHMENT_TYPE from an address. Such an
 * attachment is a signature with one argument: a dynamic type, or a symbol by its name.
 */
#define ANNOTATION_KEY (UINT64_C(1) << 63)

void signature_encode(const struct signature *signature, struct buffer *bytes);

/* NULL if the bytes are malformed. Names come back safe to print. */
const struct signature *signature_decode(struct bytes bytes, struct type_pool *pool);
