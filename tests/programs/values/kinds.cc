// C++: strings, references, methods, and classes that travel by a hidden pointer.
#include <memory>
#include <string>

#define KEPT __attribute__((noipa))

enum class Level : unsigned char {
	Low,
	High = 200
};

struct Empty {
};

struct Base {
	int id;
};

struct Account : Base, Empty {
	std::string owner;
	static int opened;

	KEPT int add(int amount) const
	{
		return id + amount;
	}
};

struct Counted {
	int count;
	~Counted()
	{
	}
};

struct Defaulted {
	int count;
	~Defaulted() = default;
};

struct Shape {
	int sides = 4;
	virtual void draw()
	{
	}
};

KEPT std::string greet(const std::string &name, std::string suffix, Level level)
{
	return level == Level::High ? name + suffix : name;
}

KEPT Counted hidden(Counted counted, Defaulted defaulted, Empty, Shape shape, int last)
{
	return { counted.count + defaulted.count + shape.sides + last };
}

KEPT int moved(std::unique_ptr<int> owned, int &&temporary, int last)
{
	return *owned + temporary + last;
}

template <typename... Parts> KEPT double sum(int first, Parts... parts)
{
	return (first + ... + parts);
}

int main()
{
	greet("a name too long for the small buffer", "!", Level::High);
	hidden({ 1 }, { 2 }, {}, {}, 3);
	moved(std::make_unique<int>(1), 2, 3);
	sum(1, 2.5, 3L);
	return Account{ { 7 }, {}, "Ann" }.add(-7);
}
