/* A growable array of any type. All zeros is an empty one. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "utils/base/alloc.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

static inline void *vector_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (likely(wanted <= *capacity && items))
		return items;
	*capacity = MAX(wanted, MAX(*capacity * 2, 4));
	return xreallocarray(items, *capacity, item_size);
}

#define vector_reserve(vector, wanted)                                                             \
	((vector)->items = vector_grown((vector)->items, &(vector)->capacity, (wanted),            \
					sizeof(__typeof__(*(vector)->items))))

#define vector_push(vector, ...)                                                                   \
	(vector_reserve(vector, (vector)->count + 1),                                              \
	 (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)

#define vector_insert(vector, index, ...)                                                          \
	(vector_reserve(vector, (vector)->count + 1),                                              \
	 memmove((vector)->items + (index) + 1, (vector)->items + (index),                         \
		 ((vector)->count++ - (index)) * sizeof(*(vector)->items)),                        \
	 (void)((vector)->items[index] = (__VA_ARGS__)))

#define vector_remove(vector, index)                                                               \
	memmove((vector)->items + (index), (vector)->items + (index) + 1,                          \
		(--(vector)->count - (index)) * sizeof(*(vector)->items))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_for_each(item, vector)                                                              \
	for (__typeof__(&*(vector)->items) item = (vector)->items;                                 \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                               \
	((vector)->count ? qsort((vector)->items, (vector)->count,                                 \
				 sizeof(__typeof__(*(vector)->items)), compare)                    \
			 : (void)0)

#define vector_free(vector)                                                                        \
	(free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* Texts whose owner is stated where the list is declared. */
typedef VECTOR(const char *) text_list;
