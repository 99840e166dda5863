/*
 * Writes the trace that a script on standard input describes, so that views can be tested against
 * exact times. A line is a verb and its operands, parted by tabs; %0a stands for a newline.
 * harness/scripted.py writes such scripts.
 */
#include <stdio.h>
#include <string.h>

#include "utils/base/vector.h"
#include "utils/trace/write/writer.h"

enum {
	MAX_OPERANDS = 12
};

static struct trace_writer *writer;
static VECTOR(struct task_writer *) tasks;
static char *words[MAX_OPERANDS];

static uint64_t number(size_t index)
{
	return strtoull(words[index], NULL, 0);
}

static struct task_writer *task(void)
{
	return tasks.items[number(0) - 1];
}

static void add_process(void)
{
	trace_add_process(
		writer, &(struct process_info){ number(0), 0, number(1), number(2), words[3], "" });
}

static void add_function(void)
{
	trace_add_function(writer, &(struct function_info){ words[0], words[1], words[2], words[3],
							    number(4), number(5), number(6),
							    number(7), NULL, NULL });
}

static void add_location(void)
{
	trace_add_location(writer, &(struct location_info){ words[0], words[1], number(2), 0 });
}

static void add_task(void)
{
	struct task_info info = { number(0),
				  number(1),
				  number(2),
				  number(3),
				  number(4),
				  number(5),
				  number(6),
				  number(7),
				  number(8),
				  .is_system = number(9),
				  .is_from_timer = number(10),
				  .timer_set = number(10) };

	vector_push(&tasks, trace_begin_task(writer, &info));
}

static void end_task(void)
{
	task_end(task(), number(1), number(2));
}

static void enter(void)
{
	task_enter(task(), number(1), number(2), number(3), (struct bytes){ 0 });
}

static void leave(void)
{
	task_exit(task(), number(1), number(2), (struct bytes){ 0 });
}

static void write_event(enum event_kind kind, struct task_event event)
{
	event.kind = kind;
	event.time = number(1);
	task_write_event(task(), &event);
}

static void add_creation(void)
{
	write_event(EVENT_CREATE, (struct task_event){ .child = number(2) });
}

static void add_wait(void)
{
	struct wait_info wait = {
		number(2), number(3), number(4), trace_add_text(writer, words[5]), number(6),
		number(7), number(8), number(9), .unfinished = number(10)
	};

	write_event(EVENT_WAIT, (struct task_event){ .wait = wait });
}

static void add_pause(void)
{
	write_event(
		EVENT_PAUSE,
		(struct task_event){ .pause = { number(2), trace_add_text(writer, words[3]) } });
}

static void add_loss(void)
{
	write_event(EVENT_LOST, (struct task_event){ .lost.records = number(2) });
}

static void add_transfer(void)
{
	struct transfer_info transfer = { number(2),
					  number(3),
					  number(4),
					  trace_add_text(writer, words[5]),
					  trace_add_text(writer, words[6]),
					  number(7),
					  number(8),
					  number(9),
					  number(10) };

	write_event(EVENT_TRANSFER, (struct task_event){ .transfer = transfer });
}

static void add_allocation(void)
{
	write_event(EVENT_ALLOCATION, (struct task_event){ .allocated = { number(2), number(3) } });
}

static void add_assist(void)
{
	write_event(EVENT_ASSIST, (struct task_event){ .assist_time = number(2) });
}

static void add_fact(void)
{
	trace_set_fact(writer, words[0], words[1]);
}

static void add_caveat(void)
{
	trace_add_caveat(writer, words[0]);
}

static void add_to_catalogue(void)
{
	trace_add_to_catalogue(writer, words[0], number(1), words[2]);
}

static const struct {
	const char *name;
	void (*run)(void);
} verbs[] = {
	{ "process", add_process },
	{ "function", add_function },
	{ "location", add_location },
	{ "task", add_task },
	{ "end", end_task },
	{ "enter", enter },
	{ "exit", leave },
	{ "create", add_creation },
	{ "wait", add_wait },
	{ "pause", add_pause },
	{ "lost", add_loss },
	{ "transfer", add_transfer },
	{ "allocation", add_allocation },
	{ "assist", add_assist },
	{ "fact", add_fact },
	{ "caveat", add_caveat },
	{ "catalogue", add_to_catalogue },
};

static char *decode(char *word)
{
	char *to = word;

	for (const char *from = word; from && *from; from++) {
		char next = *from == '%' ? (char)strtoul((char[]){ from[1], from[2], 0 }, NULL, 16)
					 : *from;

		if (*from == '%')
			from += 2;
		*to++ = next;
	}
	if (to)
		*to = 0;
	return word;
}

static bool run_line(char *line)
{
	const char *verb = strsep(&line, "\t\n");

	for (size_t i = 0; i < MAX_OPERANDS; i++)
		words[i] = decode(strsep(&line, "\t\n"));
	for (size_t i = 0; i < COUNT_OF(verbs); i++)
		if (!strcmp(verbs[i].name, verb)) {
			verbs[i].run();
			return true;
		}
	return false;
}

int main(int argc, char **argv)
{
	struct error error = { "usage: write_trace DIRECTORY END_TIME timed|untimed <SCRIPT" };
	char *line = NULL;
	size_t size = 0;

	if (argc == 4)
		writer = trace_writer_create(
			&(struct trace_writer_options){ .directory = argv[1],
							.untimed = *argv[3] == 'u' },
			&error);

	bool ok = writer;

	while (ok && getline(&line, &size, stdin) > 0)
		ok = run_line(line) || fail(&error, "%s is no verb", line);
	free(line);
	if (ok && trace_writer_finish(writer, strtoull(argv[2], NULL, 0), &error))
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", error.message);
	return EXIT_FAILURE;
}
