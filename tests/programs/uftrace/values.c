/* A function for each format of a value. */
#include <stdlib.h>
#include <string.h>

enum colour {
	RED,
	GREEN = 5
};

struct pair {
	int first, second;
};

int counter;
static long table[4];

int less_one(int number)
{
	return number - 1;
}

long wide(long number, unsigned mask, short small)
{
	return number + mask + small;
}

const char *greet(const char *name, char initial)
{
	return initial ? name : NULL;
}

double scale(double number, float factor)
{
	return number * factor;
}

long double half(long double number)
{
	return number / 2;
}

void *use(void *pointer)
{
	return pointer;
}

int apply(int (*function)(int), int number)
{
	return function(number);
}

enum colour paint(enum colour colour)
{
	return colour;
}

int add(struct pair pair)
{
	return pair.first + pair.second;
}

int many(int a, int b, int c, int d, int e, int f, int g, int h)
{
	return a + b + c + d + e + f + g + h;
}

int main(void)
{
	less_one(-1);
	less_one(100000);
	less_one(-70000);
	wide(-5000000000, 0x80000000, -3);
	greet("gopher", 'g');
	scale(1.5, 0.25F);
	half(3);
	use(&counter);
	use(table);
	use(NULL);
	apply(less_one, 8);
	paint(GREEN);
	add((struct pair){ 1, 2 });
	many(1, 2, 3, 4, 5, 6, 7, 8);
	return atoi("12") != 12 || strcmp(greet("a", 'a'), "a") != 0;
}
