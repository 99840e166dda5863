/* Keeps two words from a call's entry until its return, when its arguments are gone. */
#pragma once

#include <stdint.h>

#include "machine/registers.h"

/* `tag` tells apart functions that share a frame, as a wrapper does with what it jumps to. */
void keep_words(const struct registers *registers, uint32_t tag, const uint64_t words[2]);

/* Zeros if another call has taken their place. */
void recall_words(const struct registers *registers, uint32_t tag, uint64_t words[2]);
