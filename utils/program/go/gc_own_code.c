/*
 * Guesses which packages are a program's own where it names no module: those that sit with main.
 * A package's place is its import path if the go command stated main's, and else its folder.
 */
#include "utils/program/go/gc_build_info.h"
#include "utils/program/go/runtime.h"
#include "utils/program/names/go_spelling.h"

/* Neither main nor of the standard library. */
struct package {
	char *path, *folder;
	const char *place;
	bool is_dependency; /* of a module that the go command lists */
	bool is_own;
};

struct guess {
	const struct gc_build_info *build;
	struct text_set paths; /* as names spell them; numbered as the packages, but from 1 */
	VECTOR(struct package) packages;
	uint32_t *numbers; /* of each function's package, or 0 */
	char *main_folder;
};

static char *folder_of(struct binary *binary, const struct code_function *function)
{
	const char *file = binary_function_source(binary, function).file;
	const char *slash = strrchr(file, '/');

	return xstrndup(file, slash ? slash - file : 0);
}

static void gather(struct guess *guess, struct binary *binary, const struct code_function *function,
		   uint32_t *number)
{
	if (!guess->main_folder && !strcmp(function->symbol, "main.main"))
		guess->main_folder = folder_of(binary, function);
	if (function->flags & (CODE_RUNTIME | CODE_MAIN_MODULE))
		return;

	char *path = xstrndup(function->symbol, go_package_length(function->symbol));

	*number = text_set_find(&guess->paths, path);
	if (!*number && *path && !(function->flags & (CODE_GENERATED | CODE_ASSEMBLY)) &&
	    !go_is_standard_package(path)) {
		*number = text_set_add(&guess->paths, path);
		vector_push(&guess->packages,
			    (struct package){ .path = go_unescaped(path, strlen(path)),
					      .is_dependency = gc_is_in_a_module(guess->build, path,
										 strlen(path)),
					      .folder = folder_of(binary, function) });
	}
	free(path);
}

/* Where `part` is whole parts of the path, or NULL. */
static const char *find_part(const char *path, const char *part)
{
	for (const char *at = path; (at = strstr(at, part)); at++)
		if ((at == path || at[-1] == '/') && strchr("/", at[strlen(part)]))
			return at;
	return NULL;
}

static bool is_within(const char *place, const char *root)
{
	return *root ? starts_with(place, root) && strchr("/", place[strlen(root)]) : *place != '/';
}

/* Copies of others' code: vendored, in the module cache, or in Bazel's external repositories. */
static bool is_borrowed(const struct package *package, const char *main_folder)
{
	const char *folder = package->folder;

	return package->is_dependency || find_part(package->path, "vendor") ||
	       (find_part(folder, "vendor") && !find_part(main_folder, "vendor")) ||
	       (strstr(folder, "@v") && !strstr(main_folder, "@v")) ||
	       starts_with(folder, "external/") ||
	       (starts_with(folder, "bazel-out/") && find_part(folder, "external"));
}

static size_t mark_within(struct guess *guess, const char *root)
{
	size_t count = 0;

	vector_for_each(package, &guess->packages) {
		package->is_own = is_within(package->place, root) &&
				  !is_borrowed(package, guess->main_folder);
		count += package->is_own;
	}
	return count;
}

/* Of the start of a path that names a project: its host and name, with an owner on some hosts. */
static size_t project_length(const char *path)
{
	static const char *const hosts[] = { "github.com/",   "gitlab.com/", "bitbucket.org/",
					     "codeberg.org/", "golang.org/", "git.sr.ht/",
					     "gitee.com/" };
	size_t length = strcspn(path, "/"), more = memchr(path, '.', length) != NULL;

	for (size_t i = 0; i < COUNT_OF(hosts); i++)
		more += starts_with(path, hosts[i]);
	for (; more && path[length]; more--)
		length += 1 + strcspn(path + length + 1, "/");
	return length;
}

/* Climbs from main until other packages lie below, but not above the first `least` bytes. */
static void climb(struct guess *guess, char *root, size_t least)
{
	const char *commands = NULL;

	for (const char *at = root; (at = find_part(at, "cmd")); at += strlen("cmd"))
		commands = at;
	if (commands && commands > root + least)
		root[commands - root - 1] = '\0';
	while (!mark_within(guess, root) && strlen(root) > least) {
		char *slash = strrchr(root, '/');

		root[MAX(slash ? (size_t)(slash - root) : 0, least)] = '\0';
	}
}

/* In a GOPATH, and under -trimpath, each folder is one prefix and then the import path. */
static const char *path_of_main_folder(const struct guess *guess)
{
	vector_for_each(package, &guess->packages) {
		size_t prefix = strlen(package->folder) - strlen(package->path);

		if (ends_with(package->folder, package->path) &&
		    strlen(guess->main_folder) > prefix &&
		    !strncmp(package->folder, guess->main_folder, prefix) &&
		    (prefix ? prefix >= 4 && starts_with(package->folder + prefix - 4, "src/")
			    : !strchr("./", *guess->main_folder)))
			return guess->main_folder + prefix;
	}
	return NULL;
}

static char *choose_by_path(struct guess *guess, const char *main_path)
{
	char *root = xstrdup(main_path);
	size_t project = project_length(root);

	vector_for_each(package, &guess->packages)
		package->place = package->path;
	/* With a host it is a repository. Without, the first part may be a whole company's. */
	if (memchr(root, '.', strcspn(root, "/")) && !find_part(root, "cmd") &&
	    project > strcspn(root, "/"))
		root[project] = '\0';
	climb(guess, root, project);
	return root;
}

/* Bazel and -trimpath give folders from the top of the workspace, and all of that is the user's. */
static char *choose_by_folder(struct guess *guess)
{
	bool is_absolute = *guess->main_folder == '/';
	char *root = xstrdup(is_absolute ? guess->main_folder : "");

	vector_for_each(package, &guess->packages)
		package->place = package->folder;
	climb(guess, root, is_absolute ? 1 + strcspn(root + 1, "/") : 0);
	return root;
}

static char *describe(const struct guess *guess, const char *root)
{
	const struct package *other = NULL;
	struct buffer text = { 0 };
	size_t own = 0;

	vector_for_each(package, &guess->packages) {
		own += package->is_own;
		other = package->is_own ? other : package;
	}
	if (own)
		buffer_printf(&text,
			      "package main and %zu more under %s are taken for its own code", own,
			      *root ? root : "its source folder");
	else
		buffer_add_text(&text, "only package main is taken for its own code");
	if (other)
		buffer_printf(&text, "; add others with -P, such as -P %s%s", other->path,
			      strchr(other->path, '/') ? "" : ".");
	else
		buffer_add_text(&text, "; add a package with -P, or leave one out with -U");
	return buffer_text(&text);
}

static bool has_unlisted_package(const struct guess *guess)
{
	vector_for_each(package, &guess->packages)
		if (!package->is_dependency)
			return true;
	return false;
}

void gc_guess_own_code(struct binary *binary, const struct gc_build_info *build,
		       function_list *functions)
{
	struct guess guess = { .build = build,
			       .numbers = xcalloc(functions->count + 1, sizeof(uint32_t)) };

	for (size_t i = 0; i < functions->count; i++)
		gather(&guess, binary, &functions->items[i], &guess.numbers[i]);
	if (guess.main_folder && has_unlisted_package(&guess)) {
		const char *path =
			build->main_path ? build->main_path : path_of_main_folder(&guess);
		char *root = path ? choose_by_path(&guess, path) : choose_by_folder(&guess);

		for (size_t i = 0; i < functions->count; i++)
			if (guess.numbers[i] && guess.packages.items[guess.numbers[i] - 1].is_own)
				functions->items[i].flags |= CODE_MAIN_MODULE;
		binary->info.own_code_guess = binary_own(binary, describe(&guess, root));
		free(root);
	}
	vector_for_each(package, &guess.packages) {
		free(package->path);
		free(package->folder);
	}
	vector_free(&guess.packages);
	text_set_free(&guess.paths);
	free(guess.numbers);
	free(guess.main_folder);
}
