// C++ exceptions unwind traced frames, run destructors and are rethrown.
// toolchains: g++
// want calls thrower 20
// want unwound thrower 10
// want unwound holder 10
// want unwound relay 10
// want unwound catcher 0
// want calls release 20
// want calls handled 10
// want parent handled catcher
// want parent catcher main
// want depth catcher 1

#include <cstdio>
#include <stdexcept>

static int released, failures;

__attribute__((noinline)) void release()
{
	released++;
}

struct Resource {
	~Resource()
	{
		release();
	}
};

__attribute__((noinline)) int thrower(int n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return n;
}

__attribute__((noinline)) int holder(int n)
{
	Resource resource;
	return thrower(n) + 1;
}

__attribute__((noinline)) int relay(int n)
{
	try {
		return holder(n) + 1;
	} catch (...) {
		throw;
	}
}

__attribute__((noinline)) void handled()
{
	failures++;
}

__attribute__((noinline)) int catcher(int n)
{
	try {
		return relay(n);
	} catch (const std::exception &) {
		handled();
		return 0;
	}
}

int main()
{
	int total = 0;
	for (int n = 0; n < 20; n++)
		total += catcher(n);
	std::printf("%d %d %d\n", total, released, failures);
}
