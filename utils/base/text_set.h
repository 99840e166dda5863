/* Numbers texts from 1, giving equal texts one number. All zeros is an empty set. */
#pragma once

#include "utils/base/map.h"
#include "utils/base/vector.h"

struct text_set {
	VECTOR(char *) texts;
	struct map numbers; /* by hash; a clash takes the next free key */
};

/* Copies the text if it is new. */
uint32_t text_set_add(struct text_set *set, const char *text);

/* 0 where the text is absent. */
uint32_t text_set_find(const struct text_set *set, const char *text);

static inline const char *text_set_text(const struct text_set *set, uint32_t number)
{
	return set->texts.items[number - 1];
}

void text_set_free(struct text_set *set);
