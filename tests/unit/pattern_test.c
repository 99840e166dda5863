/* The grammar of patterns, and the messages for options that make no sense. */
#include "tests/unit/check.h"
#include "utils/trace/filter/filter.h"

static const struct {
	const char *pattern, *yes, *no;
	enum pattern_syntax syntax;
} cases[] = {
	{ "foo", "foo", "foobar", PATTERN_REGEX },
	{ "^foo", "foobar", "afoo", PATTERN_REGEX },
	{ "o+b", "foobar", "fbar", PATTERN_REGEX },
	{ "abx?c", "abc", "abd", PATTERN_REGEX },
	{ "alloc|free", "xfree", "open", PATTERN_REGEX },
	{ "a\\.b(cd)?e{2}", "a.bee", "axbee", PATTERN_REGEX },
	{ "ns::.*", "ns::f", "n::f", PATTERN_REGEX },
	{ "T::operator()", "T::operator()", "T::operator+", PATTERN_REGEX },
	{ "operator new[]", "operator new[]", "operator new", PATTERN_REGEX },
	{ "main.main", "main.main", "main.main.func1", PATTERN_REGEX },
	{ "main.(*T).M", "main.(*T).M", "main.T.M", PATTERN_REGEX },
	{ "main.(*T).M", "main.(*T[go.shape.int]).M", "main.(*T).More", PATTERN_GLOB },
	{ "(*T).M", "a/b.(*T).M", "main.(*U).M", PATTERN_REGEX },
	{ "T.M", "a/b.(*T).M", "main.(*TT).M", PATTERN_REGEX },
	{ "T.M", "a/b.T.M", "main.T.More", PATTERN_REGEX },
	{ "T.M", "main.(*T[go.shape.int]).M", "main.(*T).M.func1", PATTERN_GLOB },
	{ "main.(*T).", "main.(*T).M", "main.(*TT).M", PATTERN_REGEX },
	{ "^main.(*T).Get.*", "main.(*T).GetAll", "main.T.GetAll", PATTERN_REGEX },
	{ "main.Map", "main.Map[...]", "main.Maps", PATTERN_REGEX },
	{ "main.Map[...]", "main.Map[[]int]", "main.Map", PATTERN_REGEX },
	{ "main.Map[int]", "main.Map[int]", "main.Mapi", PATTERN_REGEX },
	{ "main.f[12]", "main.f2", "main.f3", PATTERN_REGEX },
	{ "net/http.", "net/http.Get", "net/http/pprof.Index", PATTERN_REGEX },
	{ "net/http", "net/http/pprof.Index", "net/httpx.Get", PATTERN_REGEX },
	{ "os.", "os.Open", "close", PATTERN_REGEX },
	{ "json.Marshal", "encoding/json.Marshal", "main.F[a/json.Marshal", PATTERN_REGEX },
	{ "example.com/a-b/", "example.com/a-b/c.F", "example.com/a-bc.F", PATTERN_REGEX },
	{ "foo*", "foobar", "afoo", PATTERN_GLOB },
	{ "main.(*T).G*", "main.(*T).Get", "main.(*XT).Get", PATTERN_GLOB },
};

static struct error error;

static void check_patterns(void)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct pattern *pattern = pattern_create(cases[i].pattern, cases[i].syntax, &error);

		CHECK_THAT(pattern, "%s", error.message);
		CHECK_THAT(pattern_matches(pattern, cases[i].yes), "%s misses", cases[i].pattern);
		CHECK_THAT(!pattern_matches(pattern, cases[i].no), "%s takes too much",
			   cases[i].pattern);
		pattern_free(pattern);
	}

	pattern_list list = { 0 };

	CHECK(pattern_list_add(&list, "a;.@libfoo;", PATTERN_REGEX, &error) && list.count == 2);
	CHECK(pattern_list_find(&list,
				&(struct function_info){ "b", "b", .module = "libfoo.so.1" }) &&
	      !pattern_list_find(&list, &(struct function_info){ "b", "b", .module = "libc.so" }));
	pattern_list_free(&list);
}

static void check_refused(struct filter_options options, const char *words)
{
	CHECK_THAT(!filter_create(&options, &error), "no refusal with '%s'", words);
	CHECK_THAT(strstr(error.message, words), "'%s' lacks '%s'", error.message, words);
}

#define ONE(text) { (const char *[]){ text }, 1, 1 }

int main(void)
{
	check_patterns();
	check_refused((struct filter_options){ .only = ONE("a(") }, "not a regular expression");
	check_refused((struct filter_options){ .only = ONE("") }, "empty");
	check_refused((struct filter_options){ .hide = ONE("a{999}{999}") }, "repeats too much");
	check_refused((struct filter_options){ .hide = ONE("(a*)\\1") }, "back-references");
	check_refused((struct filter_options){ .triggers = ONE("f") }, "has no action");
	check_refused((struct filter_options){ .triggers = ONE("f@read=pmu-cycle") },
		      "'read=pmu-cycle'");
	check_refused((struct filter_options){ .triggers = ONE("f@color=pink") }, "'pink'");
	check_refused((struct filter_options){ .only = ONE("f@arg1") }, "use -A");
	check_refused((struct filter_options){ .depth = "0" }, "-D takes");
	check_refused((struct filter_options){ .time = "fast" }, "-t takes");
	check_refused((struct filter_options){ .size = "-1" }, "-Z takes");
	check_refused((struct filter_options){ .range = "1ms" }, "START~STOP");
	check_refused((struct filter_options){ .range = "2ms~1ms" }, "stops before");
	check_refused((struct filter_options){ .match = "fuzzy" }, "regex or glob");
	check_refused((struct filter_options){ .trace = "maybe" }, "on or off");
	check_refused((struct filter_options){ .goids = ONE("1,,2") }, "--goid takes");
	return 0;
}
