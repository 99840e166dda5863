/* Tells the go command's flags, their values, its packages and the program's arguments apart. */
#include "cmds/go_words.h"

#include <stdio.h>

#include "utils/base/text.h"

/* These lists have a space on both sides of each word. */
static const char flags_with_values[] =
	" C asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count "
	"covermode"
	" coverpkg coverprofile cpu cpuprofile debug-actiongraph debug-runtime-trace debug-trace "
	"exec"
	" fuzz fuzzminimizetime fuzztime gccgoflags gcflags installsuffix ldflags list memprofile"
	" memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p "
	"parallel"
	" pgo pkgdir run shuffle skip tags timeout toolexec trace vet ";
static const char loading_flags[] = " asan mod modfile msan overlay race tags ";

struct flag {
	char name[32]; /* with a space on both sides */
	const char *value;
	size_t words;
};

static struct flag read_flag(char *const *words)
{
	const char *name = words[0] + 1 + (words[0][1] == '-');
	struct flag flag = { .words = 1 };

	name += starts_with(name, "test.") ? strlen("test.") : 0;

	size_t length = strcspn(name, "=");

	snprintf(flag.name, sizeof(flag.name), " %.*s ", (int)length, name);
	if (name[length])
		flag.value = name + length + 1;
	else if (strstr(flags_with_values, flag.name) && words[1])
		flag.value = words[flag.words++];
	return flag;
}

/* Returns how many words it had. */
static size_t take_flag(struct go_words *parsed, char *const *words)
{
	struct flag flag = read_flag(words);

	parsed->has_count |= !strcmp(flag.name, " count ");
	if (flag.value && !strcmp(flag.name, " C "))
		parsed->directory = flag.value;
	else if (flag.value && !strcmp(flag.name, " exec "))
		parsed->exec = flag.value;
	else if (flag.value && !strcmp(flag.name, " gcflags "))
		vector_push(&parsed->compiler_flags, flag.value);
	else if (flag.value && !strcmp(flag.name, " ldflags "))
		vector_push(&parsed->linker_flags, flag.value);
	else
		for (size_t i = 0; i < flag.words; i++) {
			vector_push(&parsed->rest, words[i]);
			if (strstr(loading_flags, flag.name))
				vector_push(&parsed->loading_flags, words[i]);
		}
	return flag.words;
}

static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* go run has one package, or some files. */
static bool is_package(const struct go_words *parsed, const char *word)
{
	return strcmp(parsed->verb, "run") != 0 || !parsed->packages.count ||
	       (ends_with(word, ".go") && ends_with(parsed->packages.items[0], ".go"));
}

void go_words_parse(struct go_words *parsed, char *const *words)
{
	*parsed = (struct go_words){ 0 };
	while (*words && !strcmp(is_flag(*words) ? read_flag(words).name : "", " C "))
		words += take_flag(parsed, words);
	parsed->verb = *words ? *words++ : "";
	while (*words && is_flag(*words) && strcmp(read_flag(words).name, " args ") != 0)
		words += take_flag(parsed, words);
	if (*words && !strcmp(*words, "--") && strcmp(parsed->verb, "test") != 0)
		vector_push(&parsed->rest, *words++);
	for (; *words && words[0][0] != '-' && is_package(parsed, *words); words++) {
		vector_push(&parsed->packages, *words);
		vector_push(&parsed->rest, *words);
	}
	/* Only go test takes flags after its packages. */
	while (!strcmp(parsed->verb, "test") && *words && is_flag(*words) &&
	       strcmp(read_flag(words).name, " args ") != 0)
		words += take_flag(parsed, words);
	for (; *words; words++)
		vector_push(&parsed->rest, *words);
}

void go_words_free(struct go_words *parsed)
{
	vector_free(&parsed->compiler_flags);
	vector_free(&parsed->linker_flags);
	vector_free(&parsed->rest);
	vector_free(&parsed->loading_flags);
	vector_free(&parsed->packages);
}

bool go_words_name_several_packages(const struct go_words *parsed)
{
	static const char *const patterns[] = { "all", "cmd", "std", "tool", "work" };
	const char *first = parsed->packages.count ? parsed->packages.items[0] : ".";

	return !ends_with(first, ".go") &&
	       (parsed->packages.count > 1 || strstr(first, "...") || IS_LISTED(first, patterns));
}

void go_split_quoted(char *text, text_list *words)
{
	static const char spaces[] = " \t\r\n";

	while (text && *(text += strspn(text, spaces))) {
		const char quote[] = { *text, 0 };
		bool is_quoted = *text == '"' || *text == '\'';

		text += is_quoted;
		vector_push(words, strsep(&text, is_quoted ? quote : spaces));
	}
}
