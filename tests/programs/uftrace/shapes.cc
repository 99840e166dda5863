// Namespaces, overloads, templates, operators, a std::string and an exception.
#include <string>

namespace geometry
{
struct Square {
	int side;

	explicit Square(int length) : side(length)
	{
	}
	~Square()
	{
	}
	int area() const
	{
		return side * side;
	}
	int operator()(int factor) const
	{
		return area() * factor;
	}
};

int add(int a, int b)
{
	return a + b;
}

long add(long a)
{
	return a + add(1, 2);
}

template <typename T> T same(T value)
{
	return value;
}
} // namespace geometry

int label(const std::string &text)
{
	return text[0];
}

void raise_error()
{
	throw 1;
}

int survive()
{
	try {
		raise_error();
	} catch (int) {
		return 1;
	}
	return 0;
}

int compute()
{
	geometry::Square square(3);

	delete new int(1);
	return square(2) + geometry::add(4L) + geometry::same(5);
}

int main()
{
	return compute() + survive() + label("text") == 0;
}
