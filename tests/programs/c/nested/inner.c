#include <stdlib.h>

int inner(const char *text)
{
	return atoi(text) + (getenv("NO_SUCH_VARIABLE") != NULL);
}
