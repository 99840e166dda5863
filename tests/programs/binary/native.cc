// Holds what an optimiser does to C++: inlining, clones, cold parts and landing pads.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace shop
{
struct Cart {
	int items;
	~Cart();
	bool operator<(const Cart &other) const;
	std::string label() const;
};

__attribute__((noinline)) Cart::~Cart()
{
	std::printf("%d\n", items);
}

__attribute__((noinline)) bool Cart::operator<(const Cart &other) const
{
	return items < other.items;
}

__attribute__((noinline)) std::string Cart::label() const
{
	return std::to_string(items);
}

template <typename T> __attribute__((noinline)) T twice(T value)
{
	return value + value;
}

inline int innermost(int value)
{
	return std::rand() % value;
}

inline int middle(int value)
{
	return innermost(value + 1) * 3;
}

__attribute__((noinline)) int checkout(int items)
{
	Cart cart{ items };

	if (middle(items) > 100)
		throw std::length_error(cart.label());
	return cart < Cart{ twice(items) };
}
} // namespace shop

int main(int argc, char **)
{
	try {
		return shop::checkout(argc);
	} catch (const std::exception &failure) {
		return std::puts(failure.what());
	}
}
