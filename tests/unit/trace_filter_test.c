/* Each rule shows what it should, and the same whether it is applied when recording or reading. */
#include "tests/unit/listing.h"
#include "utils/base/buffer.h"
#include "utils/trace/filter/filter.h"

/* From words such as "F=f1 D=2", which it cuts up. */
static struct filter *make_filter(char *words)
{
	struct filter_options options = { 0 };
	text_list *lists[] = { &options.only,  &options.notrace,   &options.callers,
			       &options.hide,  &options.locations, &options.triggers,
			       &options.goids, &options.tids };
	const char **texts[] = { &options.depth, &options.time, &options.size, &options.range,
				 &options.trace };
	bool *flags[] = { &options.no_libcall, &options.no_event, &options.follow,
			  &options.show_noise };
	const char *letters = "FNCHLTgi"
			      "DtZro"
			      "lefn";
	struct error error;

	for (char *word; (word = strsep(&words, " ")) && *word;) {
		size_t index = strchr(letters, *word) - letters;

		if (index < COUNT_OF(lists))
			vector_push(lists[index], word + 2);
		else if (index < COUNT_OF(lists) + COUNT_OF(texts))
			*texts[index - COUNT_OF(lists)] = word + 2;
		else
			*flags[index - COUNT_OF(lists) - COUNT_OF(texts)] = true;
	}

	struct filter *filter = filter_create(&options, &error);

	CHECK_THAT(filter, "%s", error.message);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		vector_free(lists[i]);
	return filter;
}

static struct filter *filter_of(const char *words)
{
	char copy[512];

	snprintf(copy, sizeof(copy), "%s", words);
	return make_filter(copy);
}

/* Takes calls as "f1(f2 f3)", with their entries and exits 10 ns apart. "go" starts a task. */
static void add_calls(struct script *script, uint32_t task, const char *text)
{
	for (; *text; text++) {
		uint32_t function = *text == 'f' ? strtoul(text + 1, NULL, 10) : 0;
		bool is_leaf = function && text[1 + strspn(text + 1, "0123456789")] != '(';

		if (*text == 'g') {
			script->end += 10;
			start_task(script, &(struct script_task){ .id = task });
		}
		if (function)
			vector_push(&script->actions,
				    (struct action){ DO_ENTER, task, .time = script->end += 10,
						     .function = function, .value = function });
		if (is_leaf || *text == ')')
			vector_push(&script->actions,
				    (struct action){ DO_EXIT, task, .time = script->end += 10 });
	}
}

/* As add_calls() takes them. */
static void spell_calls(const listing *lines, struct buffer *text)
{
	enum step_kind last = STEP_EVENT;

	vector_for_each(line, lines) {
		if (line->kind == STEP_ENTRY && last != STEP_EVENT)
			buffer_add_text(text, last == STEP_ENTRY ? "(" : " ");
		if (line->kind == STEP_ENTRY)
			buffer_printf(text, "f%u", (unsigned)line->function);
		if (line->kind == STEP_EXIT && last == STEP_EXIT)
			buffer_add_text(text, ")");
		if (line->kind != STEP_EVENT)
			last = line->kind;
	}
}

static void check_shows(const struct filter *filter, const char *words, const char *wanted)
{
	struct trace *trace = open_trace("fixed", filter);
	listing lines = list_by_task(trace, (struct walk_options){ 0 });
	struct buffer text = { 0 };

	spell_calls(&lines, &text);
	CHECK_THAT(!strcmp(buffer_text(&text), wanted), "'%s' shows %s, not %s", words,
		   buffer_text(&text), wanted);
	check_visits(trace, &lines);
	buffer_free(&text);
	vector_free(&lines);
	trace_close(trace);
}

static enum value_verdict wants_two_not_four(void *context, uint32_t function, struct bytes args,
					     struct bytes results)
{
	(void)context, (void)results;
	CHECK_EQUAL(value_of(args), function);
	return function == 2 ? VALUES_MATCH : function == 4 ? VALUES_MISMATCH : VALUES_UNRELATED;
}

static void check_rules(void)
{
	static const char *const cases[][2] = {
		{ "", "f1(f2(f3 f4(f11)) f5(f3)) f6(f7)" },
		{ "n", "f1(f2(f3 f4(f11)) f12(f5(f3))) f6(f7)" },
		{ "F=f2", "f2(f3 f4(f11))" },
		{ "F=f2 f", "f2(f3 f4(f11)) f6(f7)" },
		{ "F=f5 f", "f5(f3)" },
		{ "F=f12", "f12(f5(f3))" },
		{ "F=f1 F=f4 D=1", "f1(f4)" },
		{ "N=f2 F=f3", "f3" },
		{ "H=f2 D=2", "f1(f3 f4 f5) f6(f7)" },
		{ "C=f3", "f1(f2(f3) f5(f3))" },
		{ "t=30ns", "f1(f2(f4) f5) f6" },
		{ "t=30ns T=f11@trace", "f1(f2(f4(f11)) f5) f6" },
		{ "T=f2@time=31ns", "f1(f2 f5(f3)) f6(f7)" },
		{ "T=f2@depth=1", "f1(f2 f5(f3)) f6(f7)" },
		{ "Z=40", "f4(f11) f5 f6(f7)" },
		{ "T=f2@size=40", "f1(f4(f11) f5(f3)) f6(f7)" },
		{ "l", "f1(f2(f3 f4) f5(f3)) f6(f7)" },
		{ "L=lib", "f3 f3 f6" },
		{ "L=b.go@hide", "f1(f2(f4(f11)) f5) f7" },
		{ "o=off T=f4@trace_on T=f5@trace_off", "f4(f11)" },
		{ "T=f4@finish T=f5@trace_on", "f1(f2(f3))" },
		{ "F=f2@other", "" },
		{ "g=1002", "f6(f7)" },
		{ "g=1001 f", "f1(f2(f3 f4(f11)) f5(f3)) f6(f7)" },
		{ "i=101", "" },
		{ "r=45ns~65ns", "f1(f2(f4(f11)))" },
	};
	struct script script = { .end = SCRIPT_START };

	start_task(&script, &(struct script_task){ 0 });
	add_calls(&script, 1, "f1(f2(f3 f4(f11) go) f12(f5(f3)))");
	add_calls(&script, 2, "f6(f7)");
	record_script(&script, (struct trace_writer_options){ .directory = "fixed" });
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct filter *filter = filter_of(cases[i][0]);

		check_shows(filter, cases[i][0], cases[i][1]);
		filter_free(filter);
	}

	struct filter *filter = filter_of("F=f1");

	filter_set_value_test(filter, wants_two_not_four, NULL);
	check_shows(filter, "a value test", "f2(f3)");
	filter_free(filter);
	vector_free(&script.actions);
}

static void check_a_reader_says_when_it_cannot_hold_more(void)
{
	struct script script = { .end = SCRIPT_START };
	struct filter *filter = filter_of("C=f2");

	start_task(&script, &(struct script_task){ 0 });
	add_calls(&script, 1, "f1(");
	for (int i = 0; i <= 1 << 20; i++)
		vector_push(&script.actions, (struct action){ DO_EVENT, 1, .time = script.end,
							      .event = { EVENT_LOST, script.end,
									 .lost.records = 1 } });
	record_script(&script, (struct trace_writer_options){ .directory = "crowded" });

	struct trace *trace = open_trace("crowded", filter);
	struct trace_walk *walk = trace_walk_begin(trace, &(struct walk_options){ 0 });

	CHECK_EQUAL(trace_walk_next(walk)->call.function, 1);
	CHECK(strstr(*vector_last(trace_caveats(trace)), "too many events"));
	trace_walk_end(walk);
	trace_close(trace);
	filter_free(filter);
	vector_free(&script.actions);
}

static void add_random_rule(struct buffer *words)
{
	static const char *const rules[] = {
		"F=f%u ",
		"F=f%u ",
		"N=f%u ",
		"H=f%u ",
		"C=f%u ",
		"D=%u ",
		"D=1 ",
		"t=%u00ns ",
		"t=%uus ",
		"Z=%u0 ",
		"L=a.go ",
		"L=lib@hide ",
		"l ",
		"e ",
		"f ",
		"F=f1.* ",
		"T=f%u@depth=2 ",
		"T=f%u@time=300 ",
		"T=f%u@size=60 ",
		"T=f%u@trace ",
		"T=f%u@trace_on ",
		"T=f%u@trace_off ",
		"o=off ",
	};

	buffer_printf(words, rules[random_below(COUNT_OF(rules))], 1 + (unsigned)random_below(11));
}

/* As if the functions that the filter does not need had not been patched. */
static struct script without_unneeded(const struct script *script, const struct filter *filter,
				      struct trace *described)
{
	struct buffer *needed = xcalloc(script->tasks + 1, sizeof(*needed));
	struct script rest = { .tasks = script->tasks, .end = script->end };

	vector_for_each(action, &script->actions) {
		struct buffer *stack = &needed[action->task];
		bool is_kept = true;

		if (action->kind == DO_ENTER) {
			is_kept = filter_needs_function(
				filter, trace_function(described, action->function));
			buffer_add_byte(stack, is_kept);
		} else if (action->kind == DO_EXIT) {
			is_kept = stack->bytes[--stack->size];
		}
		if (is_kept)
			vector_push(&rest.actions, *action);
	}
	for (uint32_t task = 0; task <= script->tasks; task++)
		buffer_free(&needed[task]);
	free(needed);
	return rest;
}

static void check_recording_equals_reading(const struct script *script)
{
	struct buffer words = { 0 };

	for (uint64_t rules = 1 + random_below(4); rules; rules--)
		add_random_rule(&words);

	struct filter *filter = filter_of(buffer_text(&words)), *plain = filter_of("");
	struct trace *read = open_trace("whole", filter);
	struct script patched = without_unneeded(script, filter, read);

	record_script(&patched,
		      (struct trace_writer_options){ .directory = "filtered", .filter = filter });

	struct trace *recorded = open_trace("filtered", plain);
	struct walk_options options = { .order = random_below(2),
					.hidden_events = random_one_in(2) };
	listing wanted = list_by_task(recorded, options);

	check_listing(buffer_text(&words), list_by_task(read, options), &wanted);
	check_visits(read, &wanted);
	check_visits(recorded, &wanted);
	trace_close(read);
	trace_close(recorded);
	filter_free(filter);
	filter_free(plain);
	buffer_free(&words);
	vector_free(&wanted);
	vector_free(&patched.actions);
}

int main(void)
{
	check_rules();
	check_a_reader_says_when_it_cannot_hold_more();
	for (int round = 0; round < 15; round++) {
		struct script script = random_script(random_shape(2000));

		record_script(&script, (struct trace_writer_options){ .directory = "whole" });
		for (int filters = 0; filters < 20; filters++)
			check_recording_equals_reading(&script);
		vector_free(&script.actions);
	}
	return 0;
}
