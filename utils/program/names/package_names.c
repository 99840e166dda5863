/* The names that Go packages give themselves. */
#include "utils/program/names/package_names.h"

#include "utils/program/go/runtime.h"
#include "utils/program/internal.h"
#include "utils/program/names/go_spelling.h"

struct package_names *binary_package_names(struct binary *binary)
{
	binary->package_names.binary = binary;
	return &binary->package_names;
}

void package_names_add(struct package_names *names, const char *path, size_t path_length,
		       const char *name, size_t name_length)
{
	char *own_path = go_unescaped(path, path_length), *own_name = xstrndup(name, name_length);
	uint32_t number = text_set_add(&names->paths, own_path);

	if (!map_get(&names->name_of_path, number))
		map_put(&names->name_of_path, number, text_set_add(&names->names, own_name));
	free(own_path);
	free(own_name);
}

void package_names_free(struct package_names *names)
{
	if (!names)
		return;
	text_set_free(&names->paths);
	text_set_free(&names->names);
	map_free(&names->name_of_path);
}

static const char *known_name(const struct package_names *names, const char *path)
{
	uint32_t number = text_set_find(&names->paths, path);

	return number ? text_set_text(&names->names, map_get(&names->name_of_path, number)) : NULL;
}

/* Only a package without types costs the reading of DWARF. */
static const char *declared_name(struct package_names *names, const char *path)
{
	if (!names || !strcmp(path, "main") || go_is_standard_package(path))
		return NULL;
	if (names->binary && !names->has_read_types) {
		names->has_read_types = true;
		go_read_packages_of_types(names->binary, names);
	}
	if (names->binary && !names->has_read_units && !known_name(names, path)) {
		names->has_read_units = true;
		go_read_packages_of_units(names->binary, names);
	}
	return known_name(names, path);
}

static bool is_version(const char *part)
{
	return part[0] == 'v' && part[1] && !part[1 + strspn(part + 1, "0123456789")];
}

static bool is_word(const char *text, size_t size, const char *word, size_t length)
{
	return size == length && !memcmp(text, word, length);
}

/* The first word of the last part that is neither "go" nor a version, or all of those joined. */
static bool is_customary_name(char *path, const char *word, size_t length)
{
	struct buffer joined = { 0 };
	char *rest = basename(path);
	bool is_first = false;

	if (rest > path && is_version(rest)) {
		rest[-1] = '\0';
		rest = basename(path);
	}
	for (const char *part; (part = strsep(&rest, ".-"));) {
		if (!strcmp(part, "go") || !strcmp(part, "golang") || is_version(part))
			continue;
		is_first |= !joined.size && is_word(part, strlen(part), word, length);
		buffer_add_text(&joined, part);
	}

	bool is_all = is_word(buffer_text(&joined), joined.size, word, length);

	buffer_free(&joined);
	return is_first || is_all;
}

bool package_is_called(struct package_names *names, const char *function, const char *word,
		       size_t length)
{
	char *path = go_unescaped(function, go_package_length(function));
	const char *name = declared_name(names, path);
	bool is_called = name ? is_word(name, strlen(name), word, length)
			      : is_customary_name(path, word, length);

	free(path);
	return is_called;
}

static void encode_package(struct binary *binary, const char *function, struct text_set *seen,
			   struct buffer *bytes)
{
	char *path = go_unescaped(function, go_package_length(function));
	const char *name = *path && !text_set_find(seen, path)
				   ? declared_name(binary_package_names(binary), path)
				   : NULL;

	text_set_add(seen, path);
	if (name && (strcmp(name, basename(path)) != 0 || is_version(name))) {
		buffer_add(bytes, path, strlen(path) + 1);
		buffer_add(bytes, name, strlen(name) + 1);
	}
	free(path);
}

void package_names_encode(struct binary *binary, struct buffer *bytes)
{
	size_t count = 0;
	const struct code_function *functions =
		binary->info.runtime == RUNTIME_C ? NULL : binary_functions(binary, &count);
	struct text_set seen = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!(functions[i].flags & (CODE_RUNTIME | CODE_GENERATED | CODE_ASSEMBLY)))
			encode_package(binary, binary_display_name(binary, functions[i].symbol),
				       &seen, bytes);
	text_set_free(&seen);
}

void package_names_decode(struct package_names *names, struct bytes bytes)
{
	const char *text = (const char *)bytes.data;

	for (size_t at = 0; at < bytes.size;) {
		size_t path_length = strnlen(text + at, bytes.size - at);
		size_t name_at = MIN(at + path_length + 1, bytes.size);
		size_t name_length = strnlen(text + name_at, bytes.size - name_at);

		package_names_add(names, text + at, path_length, text + name_at, name_length);
		at = name_at + name_length + 1;
	}
}
