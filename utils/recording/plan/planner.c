/* The planner's own tables: files, sites and caveats. */
#include "utils/recording/plan/planner.h"

#include "utils/program/go/own_names.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "utils/protocol/records.h"
#include "utils/recording/plan/rules.h"

static bool add_patterns(pattern_list *list, const text_list *texts, enum pattern_syntax syntax,
			 struct error *error)
{
	vector_for_each(text, texts)
		if (!pattern_list_add(list, *text, syntax, error))
			return false;
	return true;
}

struct planner *planner_create(const struct plan_options *options, struct error *error)
{
	struct planner *planner = xcalloc(1, sizeof(*planner));
	enum pattern_syntax syntax = PATTERN_REGEX;
	bool is_valid = pattern_syntax_parse(options->match, &syntax, error) &&
			add_patterns(&planner->patch, &options->patch, syntax, error) &&
			add_patterns(&planner->unpatch, &options->unpatch, syntax, error);

	planner->options = *options;
	planner->options.values.glob = syntax == PATTERN_GLOB;
	planner->has_gates = options->filter && filter_has_only(options->filter);
	vector_push(&planner->sites, (struct site){ 0 });
	if (is_valid && value_options_ask_for_values(&options->values)) {
		planner->values = value_planner_create(&planner->options.values, error);
		is_valid = planner->values;
	}
	if (is_valid)
		return planner;
	planner_free(planner);
	return NULL;
}

static void free_file(struct plan_file *file)
{
	code_map_free(file->map);
	own_names_free(file->own_names);
	binary_close(file->binary);
	free(file->path);
	free(file->open_path);
	free(file->plans);
	vector_free(&file->untraced_calls);
	map_free(&file->site_of_transfer);
	map_free(&file->callee_of_target);
	map_free(&file->entry_hooks);
	free(file);
}

void planner_free(struct planner *planner)
{
	if (!planner)
		return;
	if (planner->values)
		value_planner_free(planner->values);
	vector_for_each(file, &planner->files)
		free_file(*file);
	vector_for_each(callee, &planner->callees)
		free(*callee);
	vector_for_each(caveat, &planner->caveats) {
		free(caveat->sentence);
		buffer_free(&caveat->names);
	}
	vector_free(&planner->files);
	vector_free(&planner->callees);
	vector_free(&planner->caveats);
	vector_free(&planner->sites);
	vector_free(&planner->observed);
	map_free(&planner->inlined_gates);
	pattern_list_free(&planner->patch);
	pattern_list_free(&planner->unpatch);
	free(planner);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

struct plan_file *planner_open(struct planner *planner, const char *open_path, const char *path,
			       bool is_program, struct error *error)
{
	struct stat identity;

	if (stat(open_path, &identity) != 0) {
		error_set(error, "cannot open %s: %s; check its path and permissions", path,
			  strerror(errno));
		return NULL;
	}
	vector_for_each(known, &planner->files)
		if (is_same_file(&(*known)->identity, &identity) &&
		    (*known)->is_program == is_program)
			return *known;

	struct binary *binary = binary_open(open_path, error);

	if (!binary)
		return NULL;

	struct plan_file *file = xcalloc(1, sizeof(*file));

	*file = (struct plan_file){ .options = &planner->options,
				    .binary = binary,
				    .path = xstrdup(path),
				    .open_path = xstrdup(open_path),
				    .identity = identity,
				    .is_program = is_program };
	file->name = basename(file->path);
	binary_set_base_name(binary, file->name);
	vector_push(&planner->files, file);
	return file;
}

/* NULL if it was said before. */
static PRINTF_LIKE(2, 0) struct caveat *add_caveat(struct planner *planner, const char *format,
						   va_list arguments)
{
	char sentence[sizeof(struct error)];

	vsnprintf(sentence, sizeof(sentence), format, arguments);
	vector_for_each(caveat, &planner->caveats)
		if (strcmp(caveat->sentence, sentence) == 0)
			return NULL;
	vector_push(&planner->caveats, (struct caveat){ .sentence = xstrdup(sentence) });
	return vector_last(&planner->caveats);
}

void planner_add_caveat(struct planner *planner, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_caveat(planner, format, arguments);
	va_end(arguments);
}

void planner_add_gap(struct planner *planner, const struct plan_file *file,
		     const text_list *symbols, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	struct caveat *gap = add_caveat(planner, format, arguments);

	va_end(arguments);
	if (!gap)
		return;
	gap->is_gap = true;
	for (size_t i = 0; symbols && i < symbols->count; i++) {
		const char *name = binary_display_name(file->binary, symbols->items[i]);

		buffer_add(&gap->names, name, strlen(name) + 1);
	}
}

uint32_t planner_add_site(struct planner *planner, struct site site)
{
	if (planner->sites.count == MAX_SITES) {
		planner_add_caveat(planner,
				   "only the first %u functions and calls were traced; "
				   "select fewer with -P and -U",
				   MAX_SITES);
		return 0;
	}
	site.runtime = binary_info(site.file->binary)->runtime;
	vector_push(&planner->sites, site);
	return (uint32_t)planner->sites.count - 1;
}

struct function_info callee_describe_briefly(const struct callee *callee)
{
	struct function_info info = function_as_named(callee->file, callee->symbol);

	info.flags = callee->flags;
	info.size = callee->function ? callee->function->size : 0;
	info.address = callee->function ? callee->function->address : 0;
	return info;
}

struct function_info callee_describe(const struct callee *callee)
{
	struct function_info info = callee_describe_briefly(callee);

	if (callee->function) {
		struct source_line source =
			callee->function->flags & CODE_METHOD_BODY
				? planner_started_function(callee->file, callee->function->address,
							   true)
					  .source
				: binary_function_source(callee->file->binary, callee->function);

		info.file = source.file;
		info.line = source.line;
	}
	return info;
}

const char *callee_library(const struct planner *planner, const struct callee *callee)
{
	const char *library = NULL;

	vector_for_each(file, &planner->files) {
		if (!binary_exports((*file)->binary, callee->symbol))
			continue;
		if (library && strcmp(library, (*file)->name) != 0)
			return NULL;
		library = (*file)->name;
	}
	return library;
}

struct value_modules modules_for_values(const module_list *modules)
{
	struct value_module *items = xcalloc(modules->count, sizeof(*items));

	for (size_t i = 0; i < modules->count; i++)
		items[i] = (struct value_module){ modules->items[i].file->binary,
						  modules->items[i].bias };
	return (struct value_modules){ items, modules->count };
}
