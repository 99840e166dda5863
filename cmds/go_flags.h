/* The flags with which the go command builds a program that hides no call and keeps its DWARF. */
#pragma once

#include "cmds/go_words.h"

/*
 * Adds every -gcflags and -ldflags, with the user's own merged in; the caller frees them. Asks the
 * go command which packages are the user's.
 */
void go_flags_add(const struct go_words *given, text_list *words);
