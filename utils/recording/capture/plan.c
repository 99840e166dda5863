/* Brings options, signatures and conventions together into one plan for each function. */
#include "utils/recording/capture/plan.h"

#include <inttypes.h>
#include <xxhash.h>

#include "utils/base/text.h"
#include "utils/program/go/runtime.h"
#include "utils/program/go/runtime_names.h"
#include "utils/program/go/values.h"
#include "utils/program/names/package_names.h"
#include "utils/recording/capture/annotator.h"
#include "utils/recording/capture/dwarf_function.h"
#include "utils/recording/capture/libc.h"
#include "utils/recording/capture/operands.h"
#include "utils/recording/capture/program.h"
#include "utils/recording/capture/rules.h"
#include "utils/recording/capture/selection.h"
#include "utils/recording/capture/stripped_function.h"
#include "utils/recording/capture/tested.h"
#include "utils/trace/filter/filter.h"
#include "utils/trace/values/go_records.h"

struct full_plan {
	struct value_plan plan;
	struct signature signature;
	struct bytes encoded; /* made when first asked for */
};

struct value_planner {
	bool automatic, wants_errors;
	struct capture_limits limits;
	struct value_rules rules;
	struct type_pool pool;
	struct dwarf_types types;
	struct descriptor_types descriptors;
	struct annotator annotator;
	const struct filter *filter_to_test;
	struct tested_paths tested;
	struct map plans;
	text_list notices;
	size_t notices_given;
	bool lacks_dwarf;
};

/* What is to be planned. */
struct subject {
	const char *name; /* as users see it */
	const char *symbol;
	struct binary *binary;		      /* that defines it; else its caller */
	const struct code_function *function; /* NULL if its definition is not known */
	struct binary *caller;		      /* of a library call; else NULL */
	bool is_import, is_go;
};

/* What the options ask of a function: [0] is for its arguments, [1] for its results. */
struct request {
	bool wants_all[2];
	VECTOR(struct rule_spec *) specs;
	side_spec_list sides; /* one for each of those */
	bool has_formats[2];
	bool is_tested; /* by --where */
};

static struct full_plan no_plan;

static bool set_limit(uint16_t *limit, uint64_t given, const char *option, uint16_t least,
		      uint16_t usual, uint16_t most, struct error *error)
{
	*limit = given ? given : usual;
	return !given || (given >= least && given <= most) ||
	       fail(error, "%s %" PRIu64 " is out of range; give %d to %d", option, given, least,
		    most);
}

struct value_planner *value_planner_create(const struct value_options *options, struct error *error)
{
	struct value_planner *planner = xcalloc(1, sizeof(*planner));
	struct capture_limits *limits = &planner->limits;

	planner->automatic = options->automatic;
	planner->wants_errors = options->errors;
	planner->filter_to_test = options->tested;
	planner->tested.condition = options->condition;
	planner->types.pool = &planner->pool;
	planner->types.descriptors = &planner->descriptors;
	planner->descriptors.shared = &planner->types;
	if (set_limit(&limits->string, options->max_string, "--max-string", 1, 128, 16384, error) &&
	    set_limit(&limits->items, options->max_items, "--max-items", 1, 16, 4096, error) &&
	    set_limit(&limits->bytes, options->max_bytes, "--max-bytes", 32, 256, 16384, error) &&
	    value_rules_parse(&planner->rules, options, &planner->pool, error))
		return planner;
	value_planner_free(planner);
	return NULL;
}

void value_planner_free(struct value_planner *planner)
{
	if (!planner)
		return;
	value_rules_free(&planner->rules);
	dwarf_types_free(&planner->types);
	descriptor_types_free(&planner->descriptors);
	annotator_free(&planner->annotator);
	map_free(&planner->plans);
	vector_free(&planner->notices);
	type_pool_free(&planner->pool);
	free(planner);
}

#define notify(planner, ...)                                                                       \
	vector_push(&(planner)->notices, type_pool_keep(&(planner)->pool, xasprintf(__VA_ARGS__)))

/* A library call is also in its caller's module. Its library is known only if that has DWARF. */
static bool is_in_module(const struct subject *subject, const struct function_info *info,
			 const char *module)
{
	return !subject->function || module_holds(module, info) ||
	       (subject->caller && module_matches(module, binary_info(subject->caller)->base_name));
}

static void note_problem(struct value_planner *planner, const struct subject *subject,
			 struct rule_spec *asked, const char *problem)
{
	if (!asked->problem && !asked->is_also_module)
		asked->problem = type_pool_keep(
			&planner->pool, xasprintf("%s of %s was not recorded: %s", asked->spec.path,
						  subject->name, problem));
}

/* A type that a spec names is another in each binary. NULL if this one lacks it. */
static const struct value_spec *with_type_found(struct value_planner *planner,
						const struct subject *subject,
						struct rule_spec *asked)
{
	struct value_spec spec = asked->spec;

	if (!spec.type_name)
		return &asked->spec;

	struct named_type named =
		descriptor_type_named(&planner->descriptors, subject->binary, spec.type_name);

	if (named.problem) {
		note_problem(planner, subject, asked, named.problem);
		return NULL;
	}
	spec.format = (struct value_format){ .type = named.type, .is_sized = true };
	spec.type_fields = spec.type_name + named.length;
	return type_pool_copy(&planner->pool, &spec, sizeof(spec));
}

static void gather_request(struct value_planner *planner, const struct subject *subject,
			   struct request *request)
{
	struct function_info info = { .name = subject->name,
				      .symbol = subject->symbol,
				      .module = binary_info(subject->binary)->base_name,
				      .file = "",
				      .flags = subject->caller ? FUNCTION_LIBRARY : 0,
				      .packages = binary_package_names(subject->binary) };

	request->is_tested = planner->tested.condition &&
			     filter_gate_role(planner->filter_to_test, &info) == GATE_OPENER;
	request->wants_all[0] = request->is_tested ||
				(planner->wants_errors && strcmp(subject->symbol, GO_PANICS) == 0);
	vector_for_each(rule, &planner->rules.rules) {
		if (!pattern_selects(rule->pattern, &info) ||
		    !is_in_module(subject, &info, rule->module))
			continue;
		rule->has_matched = true;
		request->wants_all[rule->is_result] |=
			!rule->specs.count ||
			(rule->specs.count == 1 && rule->specs.items[0].is_also_module);
		vector_for_each(each, &rule->specs) {
			const struct value_spec *spec = with_type_found(planner, subject, each);
			bool is_result = each->spec.target == SPEC_NAMED
						 ? rule->is_result
						 : each->spec.target == SPEC_RESULT;

			request->has_formats[is_result] |= each->spec.format.type != NULL;
			if (!spec)
				continue;
			vector_push(&request->specs, each);
			vector_push(&request->sides, (struct side_spec){ spec, is_result });
		}
	}
}

static enum convention convention_of(struct binary *binary)
{
	struct error unused;

	if (binary_info(binary)->runtime != RUNTIME_GC)
		return CONVENTION_C;

	const struct go_runtime *runtime = go_runtime_read(binary, &unused);

	return runtime && !runtime->register_abi ? CONVENTION_GO_STACK : CONVENTION_GO_REGISTERS;
}

static void note_missing_dwarf(struct value_planner *planner, const struct subject *subject,
			       bool is_described)
{
	const struct binary_info *info = binary_info(subject->binary);
	/* Start-up code brings a little DWARF into programs that were built without. */
	bool is_main =
		strcmp(subject->symbol, info->runtime == RUNTIME_C ? "main" : "main.main") == 0;
	size_t earlier = planner->notices.count;

	if (planner->lacks_dwarf)
		return;

	bool is_missing = !is_described && (is_main || !binary_dwarf(subject->binary));

	if (is_missing && info->runtime == RUNTIME_GC)
		notify(planner,
		       "%s has no DWARF, so only methods have typed values, and other functions "
		       "raw arguments; build it with go build, without -ldflags=-s or -w or "
		       "-gcflags=-dwarf=false, or name types: -A 'f@arg2/*net/http.Request'",
		       info->base_name);
	else if (is_missing)
		notify(planner,
		       "%s has no DWARF, so its calls are recorded without values; build it with "
		       "-g, or give formats: -A 'f@arg1/i'",
		       info->base_name);
	else if (gc_dwarf_lacks_results(subject->binary))
		notify(planner,
		       "%s was built by Go 1.17, whose DWARF lacks results; use a later Go, or "
		       "give formats: -R 'f@retval/i'",
		       info->base_name);
	planner->lacks_dwarf = planner->notices.count > earlier;
}

/* Naming a value again replaces it where it stands. */
static void put_slot(slot_list *slots, struct slot slot)
{
	vector_for_each(old, slots) {
		if (strcmp(old->name, slot.name) == 0) {
			*old = slot;
			return;
		}
	}
	vector_push(slots, slot);
}

static void select_values(struct value_planner *planner, const struct subject *subject,
			  const struct selector *selector, struct request *request,
			  slot_list chosen[2])
{
	for (size_t i = 0; i < request->specs.count; i++) {
		struct rule_spec *asked = request->specs.items[i];
		struct slot slot;
		const char *problem = select_value(selector, &request->sides.items[i], &slot);

		asked->was_found |= !problem;
		if (!problem)
			put_slot(&chosen[request->sides.items[i].is_result], slot);
		else
			note_problem(planner, subject, asked, problem);
	}
}

static struct full_plan *build_plan(struct value_planner *planner, const struct subject *subject,
				    slot_list chosen[2], struct signature signature,
				    const struct selector *tested)
{
	struct program_settings settings = { .limits = planner->limits };
	struct full_plan made = { .signature = signature };

	go_descriptor_layout(subject->binary, &settings.descriptors);
	if (tested)
		tested_add_arguments(&planner->tested, tested, &settings, &chosen[0]);
	vector_for_each(result, &chosen[1])
		if (result->place.count && result->place.pieces[0].source == PIECE_KEPT)
			settings.kept = result->place.pieces;
	made.plan.entry =
		program_build(&chosen[0], &settings, &planner->pool, &made.signature.arguments);
	settings.kept = NULL;
	if (tested)
		made.plan.entry = tested_program(&planner->tested, subject->name, made.plan.entry,
						 &made.signature, &planner->pool);
	made.plan.exit =
		program_build(&chosen[1], &settings, &planner->pool, &made.signature.results);
	made.plan.needs_annotation = program_stores_addresses(made.plan.entry) ||
				     program_stores_addresses(made.plan.exit);
	return made.plan.entry || made.plan.exit
		       ? type_pool_copy(&planner->pool, &made, sizeof(made))
		       : &no_plan;
}

/* Whether pkg.(*T).M wraps pkg.T.M, and not the method of a type that T embeds. */
static bool wraps_own_method(const char *wrapper, const char *method)
{
	for (; *wrapper; wrapper++)
		if (*wrapper == *method)
			method++;
		else if (!strchr("(*)", *wrapper))
			return false;
	return !*method;
}

/* A wrapper is shown as its method, whose receiver it may lack, or have only within another. */
static void mend_receiver(const struct subject *subject, enum convention convention,
			  slot_list *arguments)
{
	const struct slot unknown = { .name = "receiver", .type = &unknown_value_type };
	struct value_type word = { VALUE_ADDRESS, "", VALUE_WORD, .align = VALUE_WORD };
	struct slot first = { .name = "", .type = &word };

	abi_place(convention, &(struct prototype){ .arguments = { &first, 1, 1 } });

	const struct place *place = &arguments->items[0].place;
	bool starts_later = place->count &&
			    place->pieces[0].source == first.place.pieces[0].source &&
			    place->pieces[0].from != first.place.pieces[0].from;
	/* Some DWARF leaves out a wrapper's receiver. */
	bool is_left_out =
		starts_later ||
		(strchr(subject->symbol, '*') &&
		 !value_kind_is_pointer(arguments->items[0].type->kind) && place->count &&
		 place->pieces[0].source != first.place.pieces[0].source);

	if (is_left_out || ends_with(subject->symbol, "-fm"))
		vector_insert(arguments, 0, unknown);
	else if (!wraps_own_method(subject->symbol,
				   binary_display_name(subject->binary, subject->symbol)))
		arguments->items[0] = unknown;
}

/* A signature that is cut down must not number its values anew, so the others are left as "?". */
static void add_errors(struct value_planner *planner, const slot_list *all, slot_list *chosen)
{
	const struct slot *last = NULL;

	vector_for_each(slot, all)
		last = go_type_is_error(slot->type) ? slot : last;
	vector_for_each(old, chosen)
		last = go_result_is_error(old->type) ? NULL : last;

	bool keeps_places = !chosen->count;

	for (const struct slot *slot = all->items; last && slot <= last; slot++)
		if (go_type_is_error(slot->type))
			vector_push(chosen, slot_made_direct(*slot, &planner->pool));
		else if (keeps_places)
			vector_push(chosen, (struct slot){ .name = slot->name,
							   .type = &unknown_value_type });
}

static struct full_plan *plan_request(struct value_planner *planner, const struct subject *subject,
				      struct request *request)
{
	struct prototype prototype = { 0 }, recovered = { 0 };
	enum convention convention = convention_of(subject->binary);
	struct selector selector = { .types = &planner->types,
				     .prototype = &prototype,
				     .is_go = subject->is_go,
				     .has_formats = { request->has_formats[0],
						      request->has_formats[1] } };
	slot_list chosen[2] = { 0 };

	if (subject->function) {
		selector.has_dwarf = dwarf_function_read(&planner->types, subject->binary,
							 subject->function, convention, &prototype);
		selector.address = subject->function->address;
		selector.is_go =
			selector.has_dwarf ? planner->types.dialect != DIALECT_C : subject->is_go;
	}

	bool is_described =
		selector.has_dwarf ||
		(subject->is_import && libc_prototype(subject->symbol, &planner->pool, &prototype));

	if (!subject->is_import && (planner->automatic || planner->wants_errors ||
				    request->wants_all[0] || request->wants_all[1]))
		note_missing_dwarf(planner, subject, is_described);

	if (!is_described && subject->function && convention != CONVENTION_C) {
		stripped_function_read(&planner->descriptors, subject->binary, subject->function,
				       convention, &recovered);
		selector.recovered = &recovered;
	}

	struct prototype *whole = selector.recovered ? &recovered : &prototype;

	if (subject->function && (subject->function->flags & CODE_METHOD_BODY) &&
	    whole->arguments.count)
		mend_receiver(subject, convention, &whole->arguments);

	const slot_list *all[] = { &whole->arguments, &whole->results };
	size_t described[] = { all[0]->count, all[1]->count };
	struct signature signature = { .is_go = selector.is_go,
				       .max_items = planner->limits.items };

	if (!is_described || prototype.is_variadic || gc_dwarf_lacks_results(subject->binary))
		prototype_extend(&prototype, convention, selector.is_go, &request->sides,
				 &planner->pool);
	select_values(planner, subject, &selector, request, chosen);
	for (int side = 0; side <= 1; side++) {
		if (chosen[side].count || (!planner->automatic && !request->wants_all[side]))
			continue;
		signature.is_variadic |= !side && whole->is_variadic;
		for (size_t i = 0; i < described[side]; i++)
			vector_push(&chosen[side],
				    slot_made_direct(all[side]->items[i], &planner->pool));
	}
	for (int side = 0; side <= 1 && planner->wants_errors && selector.is_go; side++)
		add_errors(planner, all[side], &chosen[side]);
	if (selector.is_go && !request->specs.count && !request->is_tested &&
	    (planner->automatic || (request->wants_all[0] && request->wants_all[1])))
		operands_add(&planner->types, subject->binary, subject->symbol, convention, chosen);

	struct full_plan *plan = build_plan(planner, subject, chosen, signature,
					    request->is_tested ? &selector : NULL);

	vector_free(&chosen[0]);
	vector_free(&chosen[1]);
	prototype_free(&prototype);
	prototype_free(&recovered);
	return plan;
}

static const struct value_plan *plan_subject(struct value_planner *planner, uint64_t key,
					     const struct subject *subject)
{
	struct full_plan *plan = map_get_pointer(&planner->plans, key);
	struct request request = { 0 };

	if (!plan) {
		gather_request(planner, subject, &request);
		plan = planner->automatic || planner->wants_errors || request.wants_all[0] ||
				       request.wants_all[1] || request.specs.count
			       ? plan_request(planner, subject, &request)
			       : &no_plan;
		map_put_pointer(&planner->plans, key, plan);
		vector_free(&request.specs);
		vector_free(&request.sides);
	}
	return plan == &no_plan ? NULL : &plan->plan;
}

/* Every symbol of gccgo's Go code has a dot, after its package. */
static bool is_go_symbol(struct binary *binary, const char *symbol)
{
	return binary_info(binary)->runtime != RUNTIME_C && strchr(symbol, '.');
}

const struct value_plan *value_plan_function(struct value_planner *planner, struct binary *binary,
					     const struct code_function *function,
					     bool is_library_call)
{
	struct subject subject = {
		.name = planner->rules.rules.count || planner->tested.condition
				? binary_display_name(binary, function->symbol)
				: "",
		.symbol = function->symbol,
		.binary = binary,
		.function = function,
		.caller = is_library_call ? binary : NULL,
		.is_go = is_go_symbol(binary, function->symbol),
	};

	return plan_subject(planner, binary_address_key(binary, function->address), &subject);
}

/* The system's libraries are written in ways that their DWARF, slow to load, does not tell. */
static bool is_system_library(struct binary *binary)
{
	static const char *const names[] = { "libc.so", "libm.so", "libmvec.so", "libpthread.so",
					     "ld-" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (starts_with(binary_info(binary)->base_name, names[i]))
			return true;
	return false;
}

const struct value_plan *value_plan_import(struct value_planner *planner, struct binary *caller,
					   const char *symbol, struct value_modules modules)
{
	struct subject subject = { .name = binary_display_name(caller, symbol),
				   .symbol = symbol,
				   .binary = caller,
				   .caller = caller,
				   .is_import = true,
				   .is_go = is_go_symbol(caller, symbol) };
	bool is_libc = libc_describes(symbol) && binary_import_has_version(caller, symbol);
	struct binary_symbol found;

	for (size_t i = 0; i < modules.count && !is_libc; i++) {
		struct binary *binary = modules.items[i].binary;

		if (is_system_library(binary) || !binary_find_export(binary, symbol, &found))
			continue;
		subject.binary = binary;
		subject.function = &(struct code_function){ found.address, found.size, 0, symbol };
		return plan_subject(planner,
				    binary_address_key(binary, found.address) ^
					    XXH3_64bits(symbol, strlen(symbol)),
				    &subject);
	}
	return plan_subject(
		planner, XXH3_64bits_withSeed(symbol, strlen(symbol), (uintptr_t)caller), &subject);
}

static void notify_of_rules(struct value_planner *planner, bool finished)
{
	vector_for_each(rule, &planner->rules.rules) {
		if (finished && !rule->has_matched)
			notify(planner,
			       "%s %s matches no traced function; `tracer functions PROGRAM` lists "
			       "them",
			       rule->option, pattern_text(rule->pattern));
		rule->has_matched |= finished;
		/* Of a family of functions, some may well lack the value. */
		vector_for_each(each, &rule->specs) {
			if (each->problem && !each->was_found &&
			    (finished || pattern_is_exact(rule->pattern))) {
				notify(planner, "%s: %s", rule->option, each->problem);
				each->was_found = true;
			}
		}
	}
}

const char *value_planner_next_notice(struct value_planner *planner, bool finished)
{
	notify_of_rules(planner, finished);
	if (planner->notices_given == planner->notices.count)
		return NULL;
	return planner->notices.items[planner->notices_given++];
}

bool value_planner_check_condition(const struct value_planner *planner, struct error *error)
{
	return tested_check(&planner->tested, error);
}

struct bytes value_plan_signature(struct value_planner *planner, const struct value_plan *plan)
{
	struct full_plan *full = (struct full_plan *)plan;
	struct buffer bytes = { 0 };

	if (!full->encoded.size) {
		signature_encode(&full->signature, &bytes);
		full->encoded =
			(struct bytes){ type_pool_keep(&planner->pool, bytes.bytes), bytes.size };
	}
	return full->encoded;
}

void value_annotate(struct value_planner *planner, const struct value_plan *plan,
		    const struct value_annotation *annotation)
{
	const struct capture_program *program = annotation->is_result ? plan->exit : plan->entry;

	if (program)
		annotator_run(&planner->annotator, program->fixed_size, annotation);
}
