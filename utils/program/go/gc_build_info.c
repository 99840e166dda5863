/* Reads the .go.buildinfo section. */
#include "utils/program/go/gc_build_info.h"

#include <xxhash.h>

#include "utils/program/go/types.h"

/* What stands for a path after `go build main.go`. */
#define LOOSE_FILES "command-line-arguments"

enum module_role {
	MODULE_MAIN = 1,
	MODULE_DEPENDENCY,
};

static struct go_text take_text(struct cursor *cursor)
{
	uint64_t length = cursor_varint(cursor);
	const char *bytes = (const char *)cursor_take(cursor, length);

	return (struct go_text){ bytes, bytes ? length : 0 };
}

/* As the linker escapes a path in the names of functions. */
static void add_escaped_module(struct gc_build_info *info, const char *path, enum module_role role)
{
	struct buffer escaped = { 0 };

	go_add_package(&escaped, path);
	map_put(&info->modules, name_hash(buffer_text(&escaped)), role);
	buffer_free(&escaped);
}

/* A module that is built from a working tree, not from a release, is the user's own. */
static void read_line(struct gc_build_info *info, char *line)
{
	const char *kind = strsep(&line, "\t"), *path = strsep(&line, "\t");
	const char *version = strsep(&line, "\t");

	if (path && !strcmp(kind, "build"))
		info->has_compiler_flags |=
			starts_with(path, "-gcflags=") || starts_with(path, "-pgo=");
	if (path && !strcmp(kind, "path") && !info->main_path && strcmp(path, LOOSE_FILES) != 0)
		info->main_path = xstrdup(path);
	if (!path || !version || (strcmp(kind, "mod") != 0 && strcmp(kind, "dep") != 0))
		return;

	enum module_role role = !strcmp(kind, "mod") || !strcmp(version, "(devel)")
					? MODULE_MAIN
					: MODULE_DEPENDENCY;

	info->has_main_module |= role == MODULE_MAIN && strcmp(path, LOOSE_FILES) != 0;
	map_put(&info->modules, name_hash(path), role);
	add_escaped_module(info, path, role);
}

static void read_modules(struct gc_build_info *info, struct go_text text)
{
	const size_t marker_size = 16;

	if (text.length < 2 * marker_size)
		return;

	char *lines = xstrndup(text.bytes + marker_size, text.length - 2 * marker_size);

	for (char *rest = lines; rest;)
		read_line(info, strsep(&rest, "\n"));
	free(lines);
}

void gc_build_info_read(struct binary *binary, struct gc_build_info *info)
{
	static const char magic[] = "\xff Go buildinf:";
	const size_t header_size = 32, flags_at = 15, pointers_at = 16, texts_follow = 2;
	struct cursor section = elf_file_section(&binary->file, ".go.buildinfo");
	uint64_t pointers = section.address + pointers_at;
	const uint8_t *header = cursor_take(&section, header_size);
	struct go_text version, modules;

	*info = (struct gc_build_info){ .version = "" };
	if (!header || memcmp(header, magic, strlen(magic)) != 0)
		return;
	if (header[flags_at] & texts_follow) {
		version = take_text(&section);
		modules = take_text(&section);
	} else {
		version = go_string_at(binary, pointer_at(binary, pointers));
		modules = go_string_at(binary, pointer_at(binary, pointers + 8));
	}
	if (version.bytes)
		info->version = binary_own(binary, xstrndup(version.bytes, version.length));
	read_modules(info, modules);
}

void gc_build_info_free(struct gc_build_info *info)
{
	map_free(&info->modules);
	free(info->main_path);
}

unsigned long gc_minor_version(const struct gc_build_info *info)
{
	const char *version = info->version;

	return starts_with(version, "go1.") ? strtoul(version + strlen("go1."), NULL, 10) : 0;
}

bool gc_refuse(struct binary *binary, const char *part, struct error *error)
{
	struct gc_build_info build;

	gc_build_info_read(binary, &build);
	gc_build_info_free(&build);

	int length = (int)strspn(build.version, "abcdefghijklmnopqrstuvwxyz0123456789.-");

	if (gc_minor_version(&build) && gc_minor_version(&build) < OLDEST_GO_MINOR)
		return fail(error,
			    "%s was built by %.*s, which is too old; build it with " SUPPORTED_GO,
			    binary->info.path, length, build.version);
	return fail(error,
		    "%s was built by %.*s%s, and %s is damaged or of an unknown format; "
		    "build it with " SUPPORTED_GO,
		    binary->info.path, length, build.version, length ? "" : "an unknown Go", part);
}

/* Modules nest, and a package belongs to the one with the longest path. */
static uint64_t role_of(const struct gc_build_info *info, const char *package, size_t length)
{
	const size_t longest_path = 4096;

	while (info->modules.count && length && length <= longest_path) {
		uint64_t role = map_get(&info->modules, XXH3_64bits(package, length));
		const char *slash = memrchr(package, '/', length);

		if (role)
			return role;
		length = slash ? slash - package : 0;
	}
	return 0;
}

bool gc_is_in_main_module(const struct gc_build_info *info, const char *package, size_t length)
{
	return role_of(info, package, length) == MODULE_MAIN;
}

bool gc_is_in_a_module(const struct gc_build_info *info, const char *package, size_t length)
{
	return role_of(info, package, length);
}
