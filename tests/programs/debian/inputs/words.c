/* Counts the words of its input by length. */
#include <ctype.h>
#include <stdio.h>

struct tally {
	unsigned long lengths[16], digits;
};

static void add(struct tally *tally, unsigned length)
{
	if (length)
		tally->lengths[length < 16 ? length : 15]++;
}

int main(void)
{
	struct tally tally = { { 0 }, 0 };
	unsigned length = 0;

	for (int c; (c = getchar()) != EOF;) {
		tally.digits += isdigit(c) != 0;
		if (isalpha(c)) {
			length++;
			continue;
		}
		add(&tally, length);
		length = 0;
	}
	for (int i = 1; i < 16; i++)
		printf("%2d %lu %.2f\n", i, tally.lengths[i], tally.lengths[i] / 3.0);
	return 0;
}
