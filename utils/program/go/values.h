/* What capturing and naming Go values needs from a binary, with or without DWARF. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/program/binary.h"
#include "utils/protocol/go_descriptor.h"

/* False if the binary is not Go, or its runtime cannot be verified. */
bool go_descriptor_layout(struct binary *binary, struct go_descriptor_layout *layout);

/* Each adds the name as package reflect gives it, or nothing where it cannot be read. */
void go_add_type_name(struct binary *binary, uint64_t descriptor, struct buffer *name);
void go_add_field_name(struct binary *binary, uint64_t field, struct buffer *name);

enum go_channel_operation {
	GO_SENDS = 1,
	GO_RECEIVES,
	GO_CLOSES,
	GO_SELECTS,
};

/* Or 0. A send and a receive take a channel and the address of an element. */
enum go_channel_operation go_channel_operation_of(const char *symbol);

/* Since Go 1.16 a select takes an array of those pairs, with so many sends first. */
#define GO_SELECT_SENDS "nsends"

/* The field of a channel that points to the descriptor of its elements, and where gc has it. */
#define GO_CHANNEL_ELEMENT_TYPE "elemtype"
bool gc_channel_element_type(struct binary *binary, uint64_t *offset);

/* gc: the bytes that a caller sets aside on its stack for the function's arguments and results. */
uint32_t gc_argument_area(struct binary *binary, uint64_t address);

/* Go 1.17, which brought the register convention, leaves results in registers out of DWARF. */
bool gc_dwarf_lacks_results(struct binary *binary);
