/* From a symbol to the name that users see, and to what the name says of the code. */
#include <ctype.h>

#include "utils/program/go/runtime_names.h"
#include "utils/program/internal.h"

/* A symbol without the suffixes that GCC gives to copies and pieces of a function. */
struct stem {
	const char *text;
	char *copy;	   /* holds `text` where something was cut off */
	const char *piece; /* the suffixes, if the code is only a piece of the function; else "" */
	bool cold;
};

struct name_rule {
	const char *name;
	bool prefix;
	uint32_t flags;
};

static const struct name_rule start_up_rules[] = {
	{ "_start", false, CODE_GENERATED },
	{ "_init", false, CODE_GENERATED },
	{ "_fini", false, CODE_GENERATED },
	{ "_mcleanup", false, CODE_GENERATED },
	{ "_dl_relocate_static_pie", false, CODE_GENERATED },
	{ "__cxa_finalize", false, CODE_GENERATED },
	{ "__do_global_dtors_aux", false, CODE_GENERATED },
	{ "__gmon_start__", false, CODE_GENERATED },
	{ "__monstartup", false, CODE_GENERATED },
	{ "deregister_tm_clones", false, CODE_GENERATED },
	{ "frame_dummy", false, CODE_GENERATED },
	{ "register_tm_clones", false, CODE_GENERATED },
	{ "__libc_csu_", true, CODE_GENERATED },
	{ "__libc_start_", true, CODE_GENERATED },
	{ "_GLOBAL__sub_", true, CODE_GENERATED },
	{ "_Z41__static_initialization_and_destruction_0", true, CODE_GENERATED },
	/* what clang's outliner makes of repeated instructions */
	{ "OUTLINED_FUNCTION_", true, CODE_GENERATED },
	/* C++ thunks that adjust `this` or a result */
	{ "_ZTh", true, CODE_GENERATED },
	{ "_ZTv", true, CODE_GENERATED },
	{ "_ZTc", true, CODE_GENERATED },
	/* split stacks */
	{ "__morestack", true, CODE_GENERATED | CODE_RUNTIME },
	{ "__splitstack_", true, CODE_GENERATED | CODE_RUNTIME },
	{ "__stack_split_", true, CODE_GENERATED | CODE_RUNTIME },
	{ "__generic_morestack", true, CODE_GENERATED | CODE_RUNTIME },
	{ "__generic_releasestack", false, CODE_GENERATED | CODE_RUNTIME },
	{ "__generic_findstack", false, CODE_GENERATED | CODE_RUNTIME },
	{ 0 },
};

static uint32_t start_up_flags(const char *symbol)
{
	for (const struct name_rule *rule = start_up_rules; rule->name; rule++)
		if (symbol[0] == rule->name[0] &&
		    (rule->prefix ? starts_with(symbol, rule->name) : !strcmp(symbol, rule->name)))
			return rule->flags;
	return 0;
}

/* Cuts off the last ".word", or ".word.N" if `numbered`. */
static bool cut_suffix(char *text, const char *word, bool numbered)
{
	size_t end = strlen(text), length = strlen(word);

	if (numbered) {
		while (end && isdigit((uint8_t)text[end - 1]))
			end--;
		if (!end || !text[end] || text[--end] != '.')
			return false;
	}
	if (end <= length || memcmp(text + end - length, word, length) != 0)
		return false;
	text[end - length] = '\0';
	return true;
}

/* In Go, "cold" may as well be the name of a function or method; then no function precedes it. */
static bool cut_cold_suffix(struct binary *binary, char *text)
{
	if (cut_suffix(text, ".cold", true) || cut_suffix(text, ".__part", true))
		return true;
	if (!cut_suffix(text, ".cold", false))
		return false;
	if (binary->info.runtime != RUNTIME_GCCGO ||
	    (strcmp(text, "main") != 0 && symbols_define(binary, text)))
		return true;
	text[strlen(text)] = '.';
	return false;
}

static bool may_have_suffix(const char *symbol)
{
	const char *dot = strrchr(symbol, '.');

	return strchr(symbol, '@') || (dot && (isdigit((uint8_t)dot[1]) || !strcmp(dot, ".cold") ||
					       !strcmp(dot, ".localalias")));
}

/* A clone is a whole call of its function and takes its name. A piece is not, and does not. */
static struct stem symbol_stem(struct binary *binary, const char *symbol)
{
	const int most_suffixes = 16;
	struct stem stem = { .text = symbol, .piece = "" };
	bool partial = false;

	if (!may_have_suffix(symbol))
		return stem;
	stem.text = stem.copy = xstrndup(symbol, strcspn(symbol, "@"));
	for (int i = 0; i < most_suffixes; i++) {
		if (cut_cold_suffix(binary, stem.copy))
			stem.cold = true;
		else if (cut_suffix(stem.copy, ".part", true))
			partial = true;
		else if (!cut_suffix(stem.copy, ".isra", true) &&
			 !cut_suffix(stem.copy, ".constprop", true) &&
			 !cut_suffix(stem.copy, ".lto_priv", true) &&
			 !cut_suffix(stem.copy, ".llvm", true) &&
			 !cut_suffix(stem.copy, ".localalias", false))
			break;
	}
	if (partial || stem.cold)
		stem.piece = symbol + strlen(stem.text);
	return stem;
}

static bool is_gccgo_symbol(const struct binary *binary, const char *stem)
{
	return binary->info.runtime == RUNTIME_GCCGO && strchr(stem, '.') && stem[0] != '_';
}

static const char *make_display_name(struct binary *binary, const char *symbol)
{
	struct stem stem = symbol_stem(binary, symbol);
	struct buffer name = { 0 };

	if (binary->info.runtime == RUNTIME_GC)
		buffer_printf(&name, "C.%s", go_c_function_of(symbol));
	else if (is_gccgo_symbol(binary, stem.text))
		gccgo_add_name(binary, &name, stem.text);
	else if (!strcmp(stem.text, GCCGO_INITIALISES_MAIN))
		buffer_add_text(&name, "main.init");
	else if (!cxx_add_name(&name, stem.text))
		buffer_add_text(&name, stem.text);
	buffer_add_text(&name, stem.piece);
	free(stem.copy);
	return binary_own(binary, buffer_text(&name));
}

static bool is_in_file(const struct binary *binary, const char *text)
{
	return (uintptr_t)text - (uintptr_t)binary->file.image.next < binary->file.image.left;
}

const char *binary_display_name(struct binary *binary, const char *symbol)
{
	bool as_it_is = binary->info.runtime == RUNTIME_GC && !go_c_function_of(symbol);

	if (as_it_is && is_in_file(binary, symbol)) {
		const char *method = map_get_pointer(&binary->wrapped_methods, (uintptr_t)symbol);

		return method ? method : symbol;
	}

	uint64_t key = name_hash(symbol);
	const char *name = map_get_pointer(&binary->display_names, key);

	if (!name) {
		name = as_it_is ? binary_own(binary, xstrdup(symbol))
				: make_display_name(binary, symbol);
		map_put_pointer(&binary->display_names, key, (void *)name);
	}
	return name;
}

uint32_t binary_symbol_flags(struct binary *binary, const char *symbol)
{
	if (binary->info.runtime == RUNTIME_GC)
		return go_name_flags(symbol);

	struct stem stem = symbol_stem(binary, symbol);
	uint32_t flags = stem.cold ? CODE_COLD_PART : 0;

	if (is_gccgo_symbol(binary, stem.text))
		flags |= gccgo_symbol_flags(stem.text);
	else if (binary->info.runtime == RUNTIME_GCCGO)
		flags |= libgo_c_symbol_flags(stem.text) | start_up_flags(stem.text);
	else
		flags |= start_up_flags(stem.text);
	free(stem.copy);
	return flags;
}
