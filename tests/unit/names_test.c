/* Which names a pattern selects, and how Go's names are shortened. */
#include "tests/unit/check.h"
#include "utils/program/names/go_spelling.h"
#include "utils/program/names/package_names.h"
#include "utils/trace/filter/pattern.h"

#define ROW "go.shape.struct { ID int \"json:\\\"id]@;\\\"\"; Name string }"

static const struct {
	const char *pattern, *yes, *no;
	enum pattern_syntax syntax;
} cases[] = {
	{ "gopkg.in/yaml.v3.Load", "gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml%2ev2.Load", 0 },
	{ "gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml%2ev3.Loads", 0 },
	{ "gopkg.in/yaml.v3", "gopkg.in/yaml%2ev3.(*T).M", "gopkg.in/yaml%2ev30.F", 0 },
	{ "gopkg.in/yaml.v3", "gopkg.in/yaml.v3/sub.F", "gopkg.in/yaml.v3x/sub.F", 0 },
	{ "gopkg.in/yaml.v3.", "gopkg.in/yaml%2ev3.F", "gopkg.in/yaml.v3/sub.F", 0 },
	{ "a.org/conf.", "a.org/conf.F", "a.org/conf%2ev3.F", 0 },
	{ "yaml.Load", "gopkg.in/yaml%2ev3.Load", "gopkg.in/myyaml%2ev3.Load", 0 },
	{ "yaml.", "a.org/go-yaml.(*T).M", "a.org/go-yaml/x.F", 0 },
	{ "chi.(*Mux).", "a.org/chi/v5.(*Mux).Get", "a.org/chi/v5/mw.(*Mux).Get", 0 },
	{ "v5.New", "a.org/chi/v5.New", "a.org/chi/v6.New", 0 },
	{ "nats.Connect", "a.org/nats%2ego.Connect", "a.org/nats%2ego.Connected", 0 },
	{ "a.org/é.F", "a.org/%c3%a9.F", "a.org/%c3%a8.F", 0 },
	{ "yaml\\.v3\\.L.*", "gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml%2ev3.Dump", 0 },
	{ "gopkg.in/yaml.v3.L*", "gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml.Load", PATTERN_GLOB },
	{ "main.F[" ROW "]", "main.F[" ROW "]", "main.Fo", 0 },
	{ "main.F[int]", "main.F[go.shape.int]", "main.F[go.shape.int8]", 0 },
	{ "main.F[Row]", "main.F[" ROW "]", "main.F[main.Pair]", 0 },
	{ "main.F[rune]", "main.F[go.shape.int32]", "main.F[" ROW "]", 0 },
	{ "main.F[~int]", "main.F[go.shape.int]", "main.F[int]", 0 },
	{ "main.F[string, ...]", "main.F[go.shape.string," ROW "]", "main.F[int," ROW "]", 0 },
	{ "main.F[*Row]", "main.F[go.shape.*uint8]", "main.F[go.shape.uint8]", 0 },
	{ "main.(*M[K, V]).Get", "main.(*M[int," ROW "]).Get", "main.(*M[int,int]).Set", 0 },
	{ "type:.eq.struct { a int; b *int }", "type:.eq.struct { a int; b *int }", "b *int }", 0 },
	{ "A::operator||", "A::operator||", "B::f", 0 },
	{ "(anonymous namespace)::operator|", "(anonymous namespace)::operator|", "f", 0 },
	{ "f()::{lambda(int)#1}::operator()", "f()::{lambda(int)#1}::operator()", "f", 0 },
	{ "parse()", "parse", "parser", 0 },
	{ "main.(*T).M()", "main.(*T).M", "main.(*T).More", 0 },
	{ "a\\x1bb\\xff", "a\033b\xff", "ab", 0 },
	{ "^main\\.gr..e$", "main.größe", "main.gröe", 0 },
	{ "^gr[öü]n$", "grün", "grän", 0 },
	{ "^[^ö]x", "äx", "öx", 0 },
	{ "^ö?l$", "l", "äl", 0 },
	{ "^ö{2}$", "öö", "ö", 0 },
	{ "^[а-я]+$", "привет", "Привет", 0 },
	{ "^[a-é]$", "à", "ê", 0 },
	{ "^[[:upper:]]", "Éa", "éa", 0 },
	{ "^a.b$",
	  "a\xff"
	  "b",
	  "ab", 0 },
	{ "main.?", "main.世", "main.世界", PATTERN_GLOB },
	{ "main.??", "main.世界", "main.é", PATTERN_GLOB },
	{ "[!é]+*", "è+x", "é+x", PATTERN_GLOB },
};

static struct error error;

static bool selects(const char *text, enum pattern_syntax syntax, struct function_info function)
{
	pattern_list list = { 0 };

	function.symbol = function.symbol ? function.symbol : function.name;
	function.module = function.module ? function.module : "plt_program";
	CHECK_THAT(pattern_list_add(&list, text, syntax, &error), "%s", error.message);

	bool is_selected = pattern_list_find(&list, &function);

	pattern_list_free(&list);
	return is_selected;
}

#define SELECTS(text, ...)                                                                         \
	selects(text, PATTERN_REGEX, (struct function_info){ .name = __VA_ARGS__ })

static void check_cxx(void)
{
	CHECK(SELECTS("add(int, int)", "add", .symbol = "_Z3addii"));
	CHECK(SELECTS("add(int,int)", "add", .symbol = "_Z3addii.isra.0"));
	CHECK(SELECTS("add(int, int) [clone .part.0]", "add.part.0", .symbol = "_Z3addii.part.0"));
	CHECK(!SELECTS("add(int, int)", "add.part.0", .symbol = "_Z3addii.part.0"));
	CHECK(!SELECTS("add(int)", "add", .symbol = "_Z3addii"));
	CHECK(SELECTS("int twice<int>(int)", "twice", .symbol = "_Z5twiceIiET_S0_"));
	CHECK(SELECTS("twice<int>", "twice", .symbol = "_Z5twiceIiET_S0_"));
	CHECK(!SELECTS("twice<long>", "twice", .symbol = "_Z5twiceIiET_S0_"));
}

static void check_modules(void)
{
	CHECK(SELECTS("f@plt", "f", .flags = FUNCTION_LIBRARY) && !SELECTS("f@plt", "f"));
	CHECK(SELECTS("f@plt_program", "f"));
	CHECK(SELECTS("f@@V2", "f", .symbol = "f@@V2") && !SELECTS("f@@V2", "f", .symbol = "f@V1"));
	CHECK(SELECTS("g;main.F[" ROW "]@plt_;h", "main.F[" ROW "]"));
}

static void check_declared_packages(void)
{
	static const char encoded[] = "a.org/go-lib.v2\0real";
	struct package_names names = { 0 };

	package_names_decode(&names, (struct bytes){ (const uint8_t *)encoded, sizeof(encoded) });
	CHECK(SELECTS("real.F", "a.org/go-lib%2ev2.F", .packages = &names));
	CHECK(!SELECTS("lib.F", "a.org/go-lib%2ev2.F", .packages = &names));
	package_names_free(&names);
}

static void check_short_names(void)
{
	static const char *const all[][2] = {
		{ "main.One[" ROW "]", "main.One[...]" },
		{ "main.Two[go.shape.int,go.shape.*uint8].func1", "main.Two[~int,*...].func1" },
		{ "main.Two[" ROW ",a/b%2ev1.T].func1", "main.Two[...,a/b.v1.T#" },
		{ "a/b%2ev1.F", "a/b.v1.F" },
		{ "a/b%2ec.F", "a/b%2ec.F" }, /* or it would be the next */
		{ "a/b.c.F", "a/b.c.F" },
		{ "A::operator[]", "A::operator[]" },
	};
	struct short_names names = { 0 };

	for (size_t i = 0; i < COUNT_OF(all); i++)
		short_names_add(&names, all[i][0]);
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		const char *shown = short_names_text(&names, all[i][0]);

		CHECK_THAT(!strncmp(shown, all[i][1], strlen(all[i][1])), "%s", shown);
		CHECK(SELECTS(shown, all[i][0]));
		CHECK(!strchr(shown, '#') ||
		      !SELECTS(shown, "main.Two[struct {},a/b%2ev1.T].func1"));
	}
	short_names_free(&names);
}

int main(void)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *text = cases[i].pattern;

		CHECK_THAT(selects(text, cases[i].syntax,
				   (struct function_info){ .name = cases[i].yes }),
			   "%s misses", text);
		CHECK_THAT(!selects(text, cases[i].syntax,
				    (struct function_info){ .name = cases[i].no }),
			   "%s takes too much", text);
	}
	check_cxx();
	check_modules();
	check_declared_packages();
	check_short_names();
	return 0;
}
