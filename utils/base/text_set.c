/* Numbers texts from 1, giving equal texts one number. */
#include "utils/base/text_set.h"

#include <string.h>

/* FNV-1a. */
static uint64_t hash_text(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
	return hash;
}

/* Leaves in *key the text's own key, or the free one that it would take. */
static uint32_t look_up(const struct text_set *set, const char *text, uint64_t *key)
{
	for (*key = hash_text(text);; ++*key) {
		uint32_t number = (uint32_t)map_get(&set->numbers, *key);

		if (!number || !strcmp(text_set_text(set, number), text))
			return number;
	}
}

uint32_t text_set_find(const struct text_set *set, const char *text)
{
	uint64_t key;

	return look_up(set, text, &key);
}

uint32_t text_set_add(struct text_set *set, const char *text)
{
	uint64_t key;
	uint32_t number = look_up(set, text, &key);

	if (number)
		return number;
	vector_push(&set->texts, xstrdup(text));
	map_put(&set->numbers, key, set->texts.count);
	return (uint32_t)set->texts.count;
}

void text_set_free(struct text_set *set)
{
	vector_for_each(text, &set->texts)
		free(*text);
	vector_free(&set->texts);
	map_free(&set->numbers);
}
