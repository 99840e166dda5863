/* Decides which functions of a file are traced: those selected, wanted and safe to patch. */
#include "utils/recording/plan/gates.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/plan/nesting.h"
#include "utils/recording/plan/objections.h"
#include "utils/recording/plan/probes.h"
#include "utils/recording/plan/rules.h"
#include "utils/recording/plan/self_reading.h"

struct survey {
	struct planner *planner;
	struct plan_file *file;
	const struct binary_info *info;
	bool holds_go_runtime, nests_library_calls;
	size_t unnested; /* functions whose library calls cannot be shown */
	struct patcher *patcher;
	pattern_list patterns; /* the -P items that concern this file; borrowed */
	struct map hooked;
	struct self_reading self_reading;
};

/* Without "@module" a pattern is about the program, and libgo as far as it names its packages. */
static bool pattern_concerns(const struct pattern_item *item, const struct plan_file *file)
{
	if (module_is_plt(item->suffix))
		return file->is_program;
	if (item->suffix)
		return module_matches(item->suffix, file->name);
	return file->is_program ||
	       (file_holds_go_runtime(file) && pattern_may_mean_libgo(item->pattern));
}

static bool is_selected_by(const struct survey *survey, const struct pattern_item *item,
			   const struct code_function *function)
{
	struct function_info info = function_as_named(survey->file, function->symbol);

	return pattern_selects(item->pattern, &info);
}

static bool is_patched(const struct survey *survey, const struct code_function *function)
{
	/* In a static gccgo program, "everything" is its Go code and not libc. */
	bool is_foreign = survey->info->runtime == RUNTIME_GCCGO && !strchr(function->symbol, '.');

	vector_for_each(item, &survey->patterns)
		if (!module_is_plt(item->suffix) &&
		    (pattern_means_whole_program(item->pattern)
			     ? !is_foreign
			     : is_selected_by(survey, item, function)))
			return true;
	return false;
}

/* A thunk that -P names by itself is wanted like any function. */
static bool is_noise(const struct survey *survey, const struct code_function *function)
{
	if (!(function->flags & CODE_GENERATED))
		return false;

	struct function_info info = function_as_named(survey->file, function->symbol);

	vector_for_each(item, &survey->patterns)
		if (pattern_names(item->pattern, &info))
			return false;
	return true;
}

static bool is_unpatched(const struct survey *survey, const struct code_function *function)
{
	if (!survey->planner->unpatch.count)
		return false;

	struct function_info info = function_as_named(survey->file, function->symbol);

	return pattern_list_find(&survey->planner->unpatch, &info);
}

/* gccgo splits a function that recovers into f and f..r. The body is traced, under f's name. */
static bool has_continuation(const struct survey *survey, const struct code_function *function)
{
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(survey->patcher, &count);

	for (size_t i = 0; i < count && !(function->flags & CODE_CONTINUED); i++)
		if (transfers[i].callee && (transfers[i].callee->flags & CODE_CONTINUED))
			return true;
	return false;
}

static const struct code_function *declared_function(struct binary *binary,
						     const struct code_function *function)
{
	const char *suffix =
		function->flags & CODE_CONTINUED ? strstr(function->symbol, "..r") : NULL;
	struct binary_symbol outer;

	if (!suffix || suffix[3])
		return function;

	char *symbol = xstrndup(function->symbol, (size_t)(suffix - function->symbol));
	const struct code_function *declared = binary_find_symbol(binary, symbol, &outer)
						       ? binary_function_at(binary, outer.address)
						       : NULL;

	free(symbol);
	return declared ? declared : function;
}

static void give_site(struct survey *survey, const struct callee *wanted,
		      struct function_plan *plan)
{
	struct planner *planner = survey->planner;
	struct callee *callee = xmemdup(wanted, sizeof(*wanted));

	vector_push(&planner->callees, callee);
	if (planner->values)
		callee->values = value_plan_function(
			planner->values, survey->file->binary,
			declared_function(survey->file->binary, callee->function), false);
	callee->gate = gate_of_function(planner, callee, survey->patcher);
	plan->site =
		planner_add_site(planner, (struct site){ .kind = SITE_FUNCTION,
							 .callee = callee,
							 .file = survey->file,
							 .address = callee->function->address });
	survey->file->traced_count += plan->site != 0;
}

static bool has_tail_jump(const struct patcher *patcher)
{
	size_t count = 0;
	const struct transfer *transfers = patcher_transfers(patcher, &count);

	while (count && transfers[count - 1].kind != TRANSFER_TAIL_JUMP)
		count--;
	return count;
}

/* Why a function is looked at, before its code is. */
struct interest {
	bool is_asked;	/* by -P, or as a part of gc's main module */
	bool is_own_c;	/* its library calls show even if it does not */
	bool is_own_go; /* likewise its waits */
	bool is_nested; /* likewise the library calls of a library's function */
};

static struct interest interest_in(const struct survey *survey,
				   const struct code_function *function)
{
	const struct plan_options *options = &survey->planner->options;

	return (struct interest){
		.is_asked = (!options->only_patched && (function->flags & CODE_MAIN_MODULE)) ||
			    is_patched(survey, function),
		/* Every program links in libc's atexit, and -pg's start-up calls it. */
		.is_own_c =
			survey->file->is_program && survey->info->runtime == RUNTIME_C &&
			!(function->flags & CODE_GENERATED) &&
			strcmp(function->symbol, "atexit") != 0 && !options->only_patched &&
			(survey->info->instrumented || options->force || survey->patterns.count),
		/* With libgo linked in, decoding every function for this would slow the start. */
		.is_own_go = survey->info->runtime == RUNTIME_GCCGO && options->events &&
			     !survey->holds_go_runtime,
		.is_nested = survey->nests_library_calls &&
			     function_nests_library_calls(survey->file, function),
	};
}

static void survey_code(struct survey *survey, const struct code_function *function,
			struct interest interest, struct function_plan *plan)
{
	const struct plan_options *options = &survey->planner->options;
	enum patch_verdict verdict = patcher_load(survey->patcher, function);
	struct callee callee = { .file = survey->file,
				 .function = function,
				 .symbol = function->symbol,
				 .flags = is_noise(survey, function) ? FUNCTION_NOISE : 0 };

	plan->is_instrumented = patcher_is_instrumented(survey->patcher);
	/* libc's are not built with -pg; the program's own may share their names. */
	if (!plan->is_instrumented && (plan->refusal = refusal_as_libc(survey->file, function)))
		return;

	bool is_asked = interest.is_asked || (plan->is_instrumented && !options->only_patched);

	plan->shows_waits = verdict == PATCH_OK && survey->info->runtime == RUNTIME_GCCGO &&
			    options->events && (interest.is_own_go || is_asked);
	plan->is_continued =
		survey->info->runtime == RUNTIME_GCCGO && has_continuation(survey, function);
	if (plan->is_continued || is_unpatched(survey, function))
		return;
	plan->shows_library_calls = verdict == PATCH_OK && options->library_calls &&
				    (is_asked || interest.is_own_c || interest.is_nested);
	survey->unnested +=
		interest.is_nested && !is_asked && verdict != PATCH_OK && verdict != PATCH_THUNK;
	plan->is_selected = is_asked && callee_is_wanted(survey->planner, &callee);
	if (verdict == PATCH_OK && (plan->is_selected || options->surveys_all))
		verdict = probes_fit(survey->patcher);
	if (verdict != PATCH_OK)
		plan->refusal = patch_verdict_text(verdict);
	else if (options->surveys_all)
		patcher_commit(
			survey->patcher); /* for the final check to judge, as in a recording */
	if (plan->is_selected || plan->shows_library_calls)
		plan->jumps_out = has_tail_jump(survey->patcher);
	if (!plan->is_selected)
		return;
	if (plan->refusal)
		survey->file->refused_count++;
	else
		give_site(survey, &callee, plan);
}

static void survey_function(struct survey *survey, const struct code_function *function,
			    struct function_plan *plan)
{
	struct interest interest = interest_in(survey, function);

	if (!interest.is_asked && !interest.is_own_c && !interest.is_own_go &&
	    !interest.is_nested && !survey->info->instrumented &&
	    !survey->planner->options.surveys_all)
		return;
	plan->refusal = map_get(&survey->hooked, function->address)
				? "tracer itself watches it"
				: refusal_by_rule(survey->file, function);
	if (!plan->refusal)
		plan->refusal = self_reading_refusal(&survey->self_reading, function);
	if (!plan->refusal && patcher_is_part(survey->patcher, function))
		plan->refusal =
			"only jumps lead to it, so it is taken for a part of another function";
	if (!plan->refusal)
		survey_code(survey, function, interest, plan);
	else if (interest.is_asked)
		note_refusal_by_rule(survey->planner, survey->file, function);
}

static void note_refusals(const struct survey *survey)
{
	const struct plan_file *file = survey->file;
	text_list refused = { 0 };

	if (survey->unnested)
		planner_add_gap(survey->planner, NULL, NULL,
				"%zu functions in %s cannot be patched safely, so -l does not "
				"show their library calls",
				survey->unnested, file->name);
	for (size_t i = 0; file->refused_count && i < file->function_count; i++)
		if (file->plans[i].is_selected && file->plans[i].refusal)
			vector_push(&refused, file->functions[i].symbol);
	if (!refused.count)
		return;
	planner_add_gap(survey->planner, file, &refused,
			"%zu of %zu functions in %s cannot be patched safely and are not traced, "
			"such as %s; `tracer functions` lists them",
			file->refused_count, file->refused_count + file->traced_count, file->name,
			binary_display_name(file->binary, refused.items[0]));
	vector_free(&refused);
}

static bool asks_for_all(const struct survey *survey)
{
	vector_for_each(item, &survey->patterns)
		if (pattern_means_whole_program(item->pattern) && !module_is_plt(item->suffix))
			return true;
	return false;
}

/* Without names, gccgo's functions cannot be told from the code that switches their stacks. */
static void note_stripped_gccgo(const struct survey *survey)
{
	const struct plan_file *file = survey->file;
	size_t unnamed = 0;

	if (!asks_for_all(survey) || survey->info->runtime != RUNTIME_GCCGO)
		return;
	for (size_t i = 0; i < file->function_count; i++)
		unnamed += (file->functions[i].flags & CODE_UNNAMED) && !file->plans[i].is_selected;
	if (unnamed)
		planner_add_gap(survey->planner, NULL, NULL,
				"%zu functions of %s have no name and are not traced; "
				"do not strip a gccgo program",
				unnamed, file->name);
}

static void note_guessed_own_code(const struct survey *survey)
{
	if (survey->info->own_code_guess && !survey->planner->options.only_patched &&
	    !asks_for_all(survey))
		planner_add_gap(survey->planner, NULL, NULL, "%s names no Go module, so %s",
				survey->file->name, survey->info->own_code_guess);
}

/* A little is usual: start-up code, padding, and the constants of assembly. */
static void note_unknown_code(const struct survey *survey)
{
	const struct plan_file *file = survey->file;
	const uint64_t least = 4096;
	uint64_t known = 0, all = binary_text_size(file->binary);

	for (size_t i = 0; i < file->function_count; i++)
		known += ALIGN_UP((uint64_t)file->functions[i].size, 16);
	if (all > known + MAX(least, all / 10))
		planner_add_gap(survey->planner, NULL, NULL,
				"%zu KB of code in %s lie in no known function and are not traced; "
				"build it with symbols or unwind tables",
				(size_t)(all - known) / 1024, file->name);
}

static bool filters_by_inlined(const struct survey *survey)
{
	const struct filter *filter = survey->planner->options.filter;
	const struct plan_file *file = survey->file;

	for (size_t i = 0; filter && i < filter_pattern_count(filter); i++) {
		bool is_real = strcmp(filter_pattern_at(filter, i)->option, "-F") != 0;

		for (size_t n = 0; !is_real && n < file->function_count; n++) {
			struct function_info info =
				function_as_named(survey->file, file->functions[n].symbol);

			is_real = pattern_selects(filter_pattern_at(filter, i)->pattern, &info);
		}
		if (!is_real)
			return true;
	}
	return false;
}

static bool survey_functions(struct survey *survey, struct error *error)
{
	struct plan_file *file = survey->file;
	/* Of the settings, only this decides what can be patched. */
	struct agent_settings settings = { .scheduler = survey->info->runtime };

	survey->patcher = patcher_create(
		&(struct patcher_options){ .binary = file->binary, .settings = &settings }, error);
	if (!survey->patcher)
		return false;
	file->functions = binary_functions(file->binary, &file->function_count);
	file->plans = xcalloc(file->function_count, sizeof(*file->plans));
	file->filters_by_inlined =
		survey->info->runtime == RUNTIME_GC && filters_by_inlined(survey);
	find_hooked_functions(file, &survey->hooked);
	/* Compiled Go is entered only at its start, and has no parts. */
	if (survey->info->runtime != RUNTIME_GC)
		file->map = patcher_map_module(survey->patcher);
	if (survey->info->runtime == RUNTIME_C)
		self_reading_find(file->binary, &survey->self_reading);
	for (size_t i = 0; i < file->function_count; i++)
		if (!(file->functions[i].flags & CODE_COLD_PART))
			survey_function(survey, &file->functions[i], &file->plans[i]);
	note_refusals(survey);
	note_stripped_gccgo(survey);
	note_guessed_own_code(survey);
	if (file->map && (survey->patterns.count || survey->nests_library_calls))
		note_unknown_code(survey);
	self_reading_note(&survey->self_reading, survey->planner, file);
	return heed_objections(survey->planner, file, survey->patcher, error);
}

bool planner_survey(struct planner *planner, struct plan_file *file, struct error *error)
{
	struct survey survey = { .planner = planner,
				 .file = file,
				 .info = binary_info(file->binary),
				 .holds_go_runtime = file_holds_go_runtime(file),
				 .nests_library_calls = file_nests_library_calls(file) };
	bool is_gc = survey.info->runtime == RUNTIME_GC;
	bool is_done = true;

	if (file->is_surveyed || (is_gc && !file->is_program))
		return true;
	vector_for_each(item, &planner->patch)
		if (pattern_concerns(item, file))
			vector_push(&survey.patterns, *item);
	if (is_gc || survey.info->instrumented || survey.patterns.count ||
	    survey.nests_library_calls ||
	    (file->is_program && (planner->options.force || planner->options.surveys_all)))
		is_done = survey_functions(&survey, error);
	file->is_surveyed = is_done;
	patcher_free(survey.patcher);
	vector_free(&survey.patterns);
	map_free(&survey.hooked);
	return is_done;
}
