// Templates, virtual calls, lambdas and exceptions, without the standard library's large headers.
extern "C" int printf(const char *, ...);

struct Shape {
	virtual ~Shape() = default;
	virtual double area() const = 0;
};

template <int Sides> struct Polygon : Shape {
	double area() const override
	{
		if (Sides < 3)
			throw Sides;
		return Sides * 1.5;
	}
};

template <typename... Shapes> double total(const Shapes &...shapes)
{
	auto area = [](const Shape &shape) { return shape.area(); };
	return (area(shapes) + ...);
}

int main()
{
	try {
		printf("%f\n", total(Polygon<3>(), Polygon<4>()));
		printf("%f\n", total(Polygon<2>()));
	} catch (int sides) {
		printf("only %d sides\n", sides);
	}
}
