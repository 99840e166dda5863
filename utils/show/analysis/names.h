/*
 * The names that views show for a trace's functions. Functions of one name, such as the same
 * function in two processes, are one function to the user. For one thread at a time.
 */
#pragma once

#include "utils/trace/read/reader.h"

enum name_style {
	NAME_SIMPLE, /* ns::f */
	NAME_FULL,   /* ns::f(int) */
	NAME_SYMBOL, /* _ZN2ns1fEi */
};

struct names;

struct names *names_create(const struct trace *trace, enum name_style style);
void names_free(struct names *names);

/* Call these before asking for a name. The first keeps Go's names as the linker spells them. */
void names_spell_for_programs(struct names *names);

/* Two traces may differ in whether they know of inlined callers. */
void names_keep_to_real_calls(struct names *names);

/* For a view of several traces: no short name will stand for another function of this one. */
void names_keep_apart_from(struct names *names, const struct trace *trace);

/* The function at a location, spelled as names_text() would. */
const char *names_of_location(struct names *names, uint32_t location);

/* Whether the name has its own (), so that a call without values needs no second pair. */
bool names_has_brackets(struct names *names, uint32_t function);

/* Not yet made safe for a terminal. It lasts as long as `names`. */
const char *names_text(struct names *names, uint32_t function);

/* Whether that is the name of an inlined library function which made the call, and this suffix. */
bool names_is_as_source_calls(const struct names *names, uint32_t function);
#define INLINED_SUFFIX " (inlined)"

/* Adds those through which it was called, outermost first. They last as long as `names`. */
void names_of_inlined_callers(struct names *names, uint32_t function, text_list *callers);

/* One function that stands for all of the same name. */
uint32_t names_representative(struct names *names, uint32_t function);
