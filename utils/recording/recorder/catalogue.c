/*
 * Lists every function of the traced files in the trace, so that a reader can say why a filter
 * matched nothing. A thread does it, with a binary of its own, while the program runs.
 */
#include "utils/recording/recorder/catalogue.h"

#include "utils/program/go/own_names.h"
#include "utils/program/names/package_names.h"
#include "utils/recording/plan/inlined.h"

static void add_functions(struct trace_writer *writer, const struct plan_file *file,
			  struct binary *binary)
{
	for (size_t i = 0; i < file->function_count; i++) {
		const struct function_plan *plan = &file->plans[i];
		enum catalogue_status why_not =
			plan->refusal ? CATALOGUE_UNSAFE : CATALOGUE_NOT_SELECTED;
		enum catalogue_status status = plan->site ? CATALOGUE_TRACED : why_not;

		if (!(file->functions[i].flags & CODE_COLD_PART) && !plan->is_continued)
			trace_add_to_catalogue(
				writer, binary_display_name(binary, file->functions[i].symbol),
				status, status == CATALOGUE_UNSAFE ? plan->refusal : "");
	}
}

/* A wrapper that holds a method's body is traced as that method, and so hides nothing. */
static size_t count_own_inlined(struct binary *binary, const inlined_list *inlined)
{
	struct own_names *own = own_names_create(binary);
	size_t count = 0;

	vector_for_each(function, inlined)
		count += function->is_hidden && is_own_name(own, function->name);
	own_names_free(own);
	return count;
}

static void *describe_files(void *context)
{
	struct catalogue *catalogue = context;

	vector_for_each(file, &catalogue->files) {
		struct error ignored;
		struct binary *binary = binary_open((*file)->open_path, &ignored);
		inlined_list inlined = { 0 };

		if (!binary)
			continue;
		add_functions(catalogue->recording->writer, *file, binary);
		find_inlined(binary, &inlined);
		vector_for_each(function, &inlined)
			if (function->is_hidden || binary_info(binary)->runtime != RUNTIME_GC)
				trace_add_to_catalogue(catalogue->recording->writer, function->name,
						       CATALOGUE_INLINED,
						       buffer_text(&function->into));
		if (binary_info(binary)->runtime == RUNTIME_GC)
			catalogue->own_inlined += count_own_inlined(binary, &inlined);
		package_names_encode(binary, &catalogue->packages);
		inlined_list_free(&inlined);
		binary_close(binary);
	}
	return NULL;
}

static void take_new_files(struct catalogue *catalogue)
{
	catalogue->files.count = 0;
	vector_for_each(file, &catalogue->recording->planner->files) {
		if (!(*file)->plans || map_get(&catalogue->described, (uintptr_t)*file))
			continue;
		map_put(&catalogue->described, (uintptr_t)*file, 1);
		vector_push(&catalogue->files, *file);
	}
}

void catalogue_start(struct catalogue *catalogue, const struct recording *recording)
{
	catalogue->recording = recording;
	take_new_files(catalogue);
	catalogue->is_running = start_helper_thread(&catalogue->thread, describe_files, catalogue);
	if (!catalogue->is_running)
		describe_files(catalogue);
}

void catalogue_finish(struct catalogue *catalogue)
{
	if (!catalogue->recording)
		return;
	if (catalogue->is_running)
		pthread_join(catalogue->thread, NULL);
	take_new_files(catalogue);
	describe_files(catalogue);
	if (catalogue->own_inlined)
		planner_add_gap(catalogue->recording->planner, NULL, NULL,
				INLINING_HIDES
				" some or all calls of %zu of the program's own "
				"functions; --go builds it without, as in: tracer --go run .",
				catalogue->own_inlined);
	if (catalogue->packages.size)
		trace_add_attachment(catalogue->recording->writer, ATTACHMENT_PACKAGES, 0,
				     buffer_bytes(&catalogue->packages));
	buffer_free(&catalogue->packages);
	vector_free(&catalogue->files);
	map_free(&catalogue->described);
}
