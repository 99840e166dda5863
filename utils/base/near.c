/* Finds the names nearest to a mistyped one. */
#include "utils/base/near.h"

#include <ctype.h>
#include <stdbool.h>

enum {
	LONGEST_COMPARED = 128,
	SHORTEST_PART = 3
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps; SIZE_MAX for more than `limit`. */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	size_t rows[3][LONGEST_COMPARED + 1] = { 0 };

	if (MAX(a_length, b_length) > MIN(LONGEST_COMPARED, MIN(a_length, b_length) + limit))
		return SIZE_MAX;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], before[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length] <= limit ? rows[a_length % 3][b_length] : SIZE_MAX;
}

/* What follows the package, type or namespace. */
static const char *last_part(const char *name)
{
	const char *part = name;

	for (; *name; name++)
		if ((*name == '.' || *name == ':') && name[1])
			part = name + 1;
	return part;
}

static size_t distance_between(const char *wanted, const char *name)
{
	size_t limit = MIN(1 + strlen(last_part(wanted)) / 5, 3);
	size_t whole = edit_distance(wanted, name, limit);

	if (whole != SIZE_MAX)
		return whole;

	size_t part = edit_distance(last_part(wanted), last_part(name), limit);

	if (part != SIZE_MAX && (!part || strlen(last_part(wanted)) > SHORTEST_PART))
		return 2 + part * 2 + (strcmp(last_part(wanted), last_part(name)) != 0);
	if (strlen(wanted) >= SHORTEST_PART && strcasestr(name, wanted))
		return 10 + strlen(name);
	return SIZE_MAX;
}

void near_names_offer(struct near_names *near, const char *name)
{
	size_t distance = distance_between(near->wanted, name), place = 0;

	if (distance == SIZE_MAX)
		return;
	for (; place < near->count && near->distances[place] <= distance; place++)
		if (!strcmp(near->names[place], name))
			return;
	if (place == NEAR_NAMES)
		return;
	near->count = MIN(near->count + 1, NEAR_NAMES);
	for (size_t i = near->count - 1; i > place; i--) {
		near->names[i] = near->names[i - 1];
		near->distances[i] = near->distances[i - 1];
	}
	near->names[place] = name;
	near->distances[place] = distance;
}

void near_names_suggest(const struct near_names *near, const char *prefix, struct buffer *text)
{
	for (size_t i = 0; i < near->count; i++) {
		const char *joint = i + 1 < near->count ? ", " : " or ";

		buffer_printf(text, "%s%s%s", i ? joint : "; did you mean ", prefix,
			      near->names[i]);
	}
	if (near->count)
		buffer_add_byte(text, '?');
}
