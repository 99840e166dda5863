/* OpenTelemetry's binary ExportTraceServiceRequest: a span for each call. */
#include <xxhash.h>

#include "utils/show/analysis/visit.h"
#include "utils/show/analysis/waits.h"
#include "utils/show/export/details.h"
#include "utils/show/export/export.h"
#include "utils/show/export/protobuf.h"
#include "utils/show/export/wall_clock.h"
#include "utils/show/text/events.h"

/* Field numbers and constants of opentelemetry-proto, each after the name of its message. */
enum {
	REQUEST_BATCH = 1,
	BATCH_RESOURCE = 1,
	BATCH_SCOPE_SPANS = 2,
	RESOURCE_ATTRIBUTE = 1,
	SCOPE_SPANS_SCOPE = 1,
	SCOPE_SPANS_SPAN = 2,
	SCOPE_NAME = 1,
	SCOPE_VERSION = 2,

	SPAN_TRACE_ID = 1, /* and a link's */
	SPAN_ID = 2,	   /* and a link's */
	SPAN_PARENT_ID = 4,
	SPAN_NAME = 5,
	SPAN_KIND = 6,
	SPAN_START = 7,
	SPAN_END = 8,
	SPAN_ATTRIBUTE = 9,
	SPAN_EVENT = 11,
	SPAN_DROPPED_EVENTS = 12,
	SPAN_LINK = 13,
	SPAN_DROPPED_LINKS = 14,
	SPAN_STATUS = 15,
	KIND_INTERNAL = 1,

	SPAN_EVENT_TIME = 1,
	SPAN_EVENT_NAME = 2,
	SPAN_EVENT_ATTRIBUTE = 3,

	STATUS_MESSAGE = 2,
	STATUS_CODE = 3,
	CODE_ERROR = 2,

	ATTRIBUTE_KEY = 1,
	ATTRIBUTE_VALUE = 2,
	ANY_VALUE_TEXT = 1,
	ANY_VALUE_NUMBER = 3,
};

enum {
	MAX_EVENTS_OR_LINKS = 128, /* of a span, as in OpenTelemetry's own SDKs */
	BATCH_SIZE = 256 << 10,
};

/* An OpenTelemetry trace goes by its root span. An id of 0 is no span. */
struct span_name {
	uint64_t root, id;
};

struct open_span {
	struct span_name name;
	struct buffer fields; /* its events and links so far */
	uint64_t events, links;
	uint64_t last_link;
};

struct lane {
	VECTOR(struct open_span) spans;
	struct span_name starter; /* the span that was open where the task was started */
	struct span_name waker;	  /* and where its latest wait was ended */
};

struct otlp {
	struct view *view;
	const struct provenance *provenance; /* or NULL */
	struct lane *lanes;		     /* by task */
	/* A wait is met when it is over, and its waker has moved on; so wakes are found first. */
	struct wait_index wakes;
	size_t wakes_passed;
	uint64_t seed, clock_offset, span_count;
	struct details details;
	struct buffer spans, batch;
	uint32_t process; /* of `spans` */
};

static void add_attributes(struct buffer *message, unsigned field, const struct details *details)
{
	for (size_t i = 0; i < details->count; i++) {
		const struct detail *detail = &details->items[i];
		size_t attribute = proto_begin(message, field);

		proto_bytes(message, ATTRIBUTE_KEY, detail->key, strlen(detail->key));

		size_t value = proto_begin(message, ATTRIBUTE_VALUE);

		if (detail->is_text)
			proto_text(message, ANY_VALUE_TEXT, detail_text(details, detail));
		else
			proto_number(message, ANY_VALUE_NUMBER, detail->value);
		proto_end(message, value);
		proto_end(message, attribute);
	}
}

/* A label replaces tracer's own attribute of that key. */
static void add_own_attribute(struct otlp *otlp, const char *key, const char *text)
{
	for (size_t i = 0; otlp->provenance && i < otlp->provenance->labels.count; i++)
		if (!strcmp(otlp->provenance->labels.items[i].key, key))
			return;
	details_add_text(&otlp->details, key, text);
}

static void add_labels(struct otlp *otlp)
{
	if (!otlp->provenance)
		return;
	vector_for_each(label, &otlp->provenance->labels) {
		details_clear(&otlp->details);
		details_add_text(&otlp->details, label->key, label->value);
		add_attributes(&otlp->batch, RESOURCE_ATTRIBUTE, &otlp->details);
	}
}

static void send_batch(struct otlp *otlp)
{
	const struct process_info *process = trace_process(otlp->view->trace, otlp->process);
	struct buffer *batch = &otlp->batch;

	if (!otlp->spans.size)
		return;
	details_clear(&otlp->details);
	add_own_attribute(otlp, "service.name", file_base_name(process->executable));
	add_own_attribute(otlp, "host.name", trace_fact(otlp->view->trace, "hostname"));
	if (otlp->provenance)
		add_own_attribute(otlp, "tracer.recording", otlp->provenance->recording);
	details_add_number(&otlp->details, "process.pid", process->pid);
	batch->size = 0;

	size_t whole = proto_begin(batch, REQUEST_BATCH);
	size_t resource = proto_begin(batch, BATCH_RESOURCE);

	add_attributes(batch, RESOURCE_ATTRIBUTE, &otlp->details);
	add_labels(otlp);
	proto_end(batch, resource);

	size_t spans = proto_begin(batch, BATCH_SCOPE_SPANS);
	size_t scope = proto_begin(batch, SCOPE_SPANS_SCOPE);

	proto_text(batch, SCOPE_NAME, "tracer");
	proto_text(batch, SCOPE_VERSION, TRACER_VERSION);
	proto_end(batch, scope);
	buffer_add(batch, otlp->spans.bytes, otlp->spans.size);
	proto_end(batch, spans);
	proto_end(batch, whole);
	output_bytes(otlp->view->out, batch->bytes, batch->size);
	otlp->spans.size = 0;
}

static void add_span_name(const struct otlp *otlp, struct buffer *message, struct span_name name)
{
	const uint64_t trace_id[] = { otlp->seed, name.root };

	proto_bytes(message, SPAN_TRACE_ID, trace_id, sizeof(trace_id));
	proto_bytes(message, SPAN_ID, &name.id, sizeof(name.id));
}

/* The parent of a span that starts now. */
static struct span_name current_span(const struct lane *lane)
{
	return lane->spans.count ? vector_last(&lane->spans)->name : lane->starter;
}

static struct lane *find_lane(const struct otlp *otlp, uint32_t task)
{
	return &otlp->lanes[task <= trace_summary(otlp->view->trace)->tasks ? task : 0];
}

static void open_span(struct otlp *otlp, struct lane *lane, const struct call *call)
{
	const uint64_t identity[] = { ++otlp->span_count, call->start, call->function };
	uint64_t id = XXH3_64bits_withSeed(identity, sizeof(identity), otlp->seed) | 1;
	struct span_name parent = current_span(lane);

	vector_push(&lane->spans,
		    (struct open_span){ .name = { parent.id ? parent.root : id, id } });
}

static void add_call_attributes(struct otlp *otlp, const struct call *call)
{
	const struct task_info *task = &trace_task(otlp->view->trace, call->task)->info;
	struct details *details = &otlp->details;

	details_of_call(details, otlp->view, call);
	details_add_number(details, "thread.id", call->tid);
	if (task->kind == TASK_GOROUTINE)
		details_add_number(details, "goroutine.id", task->goid);
	if (call->total_idle.waiting)
		details_add_number(details, "waiting_ns", call->total_idle.waiting);
	if (call->total_idle.runnable)
		details_add_number(details, "runnable_ns", call->total_idle.runnable);
	add_attributes(&otlp->spans, SPAN_ATTRIBUTE, details);
}

static void add_span(struct otlp *otlp, const struct open_span *span, uint64_t parent,
		     const struct call *call)
{
	struct buffer *message = &otlp->spans;
	size_t begun = proto_begin(message, SCOPE_SPANS_SPAN);

	add_span_name(otlp, message, span->name);
	if (parent)
		proto_bytes(message, SPAN_PARENT_ID, &parent, sizeof(parent));
	proto_text(message, SPAN_NAME, names_text(otlp->view->names, call->function));
	proto_number(message, SPAN_KIND, KIND_INTERNAL);
	proto_fixed64(message, SPAN_START, call->start + otlp->clock_offset);
	proto_fixed64(message, SPAN_END, call->end + otlp->clock_offset);
	add_call_attributes(otlp, call);
	buffer_add(message, span->fields.bytes, span->fields.size);
	if (span->events > MAX_EVENTS_OR_LINKS)
		proto_number(message, SPAN_DROPPED_EVENTS, span->events - MAX_EVENTS_OR_LINKS);
	if (span->links > MAX_EVENTS_OR_LINKS)
		proto_number(message, SPAN_DROPPED_LINKS, span->links - MAX_EVENTS_OR_LINKS);
	if (call->exit == EXIT_UNWOUND) {
		size_t status = proto_begin(message, SPAN_STATUS);

		proto_text(message, STATUS_MESSAGE, exit_word(call->exit));
		proto_number(message, STATUS_CODE, CODE_ERROR);
		proto_end(message, status);
	}
	proto_end(message, begun);
}

static void close_span(struct otlp *otlp, struct lane *lane, const struct call *call)
{
	uint32_t process = trace_task(otlp->view->trace, call->task)->info.process;
	struct open_span *span = &lane->spans.items[--lane->spans.count];

	if (process != otlp->process || otlp->spans.size >= BATCH_SIZE)
		send_batch(otlp);
	otlp->process = process;
	add_span(otlp, span, span->name.root == span->name.id ? 0 : current_span(lane).id, call);
	buffer_free(&span->fields);
	if (!lane->spans.count)
		vector_free(&lane->spans);
}

static int compare_wakes(const void *left, const void *right)
{
	return COMPARE(((const struct wait *)left)->woken, ((const struct wait *)right)->woken);
}

static void find_wakes(struct otlp *otlp)
{
	wait_index_build(&otlp->wakes, otlp->view->trace,
			 &(period_list){ &(struct period){ .to = UINT64_MAX }, 1, 1 });
	vector_sort(&otlp->wakes.waits, compare_wakes);
	if (otlp->wakes.left_out)
		view_note(
			otlp->view,
			"only %d waits have a link to their waker; choose fewer with -r or --goid",
			MAX_INDEXED_WAITS);
}

static void pass_wakes_before(struct otlp *otlp, uint64_t time)
{
	for (; otlp->wakes_passed < otlp->wakes.waits.count; otlp->wakes_passed++) {
		const struct wait *wait = &otlp->wakes.waits.items[otlp->wakes_passed];
		const struct lane *waker = find_lane(otlp, wait->waker);

		if (wait->woken >= time)
			break;
		if (wait->cause == WAKE_TASK && waker->spans.count)
			find_lane(otlp, wait->task)->waker = current_span(waker);
	}
}

static void add_link(const struct otlp *otlp, struct open_span *span, struct span_name to)
{
	if (!to.id || to.id == span->last_link || ++span->links > MAX_EVENTS_OR_LINKS)
		return;

	size_t link = proto_begin(&span->fields, SPAN_LINK);

	add_span_name(otlp, &span->fields, to);
	proto_end(&span->fields, link);
	span->last_link = to.id;
}

static void add_span_event(struct otlp *otlp, struct open_span *span,
			   const struct task_event *event)
{
	if (++span->events > MAX_EVENTS_OR_LINKS)
		return;

	size_t begun = proto_begin(&span->fields, SPAN_EVENT);

	details_of_event(&otlp->details, otlp->view, event);
	if (event->kind == EVENT_WAIT) {
		details_add_number(&otlp->details, "waiting_ns", event->wait.blocked);
		details_add_number(&otlp->details, "runnable_ns", event->wait.runnable);
	} else if (event->kind == EVENT_PAUSE) {
		details_add_number(&otlp->details, "pause_ns", event->pause.duration);
	}
	proto_fixed64(&span->fields, SPAN_EVENT_TIME, event->time + otlp->clock_offset);
	proto_text(&span->fields, SPAN_EVENT_NAME, event_name(otlp->view, event));
	add_attributes(&span->fields, SPAN_EVENT_ATTRIBUTE, &otlp->details);
	proto_end(&span->fields, begun);
}

/* Events that the filters hide still tie spans together. */
static void take_event(struct otlp *otlp, struct lane *lane, const struct step *step)
{
	const struct task_event *event = &step->event;
	struct open_span *span = lane->spans.count ? vector_last(&lane->spans) : NULL;

	if (event_is_clutter(otlp->view, step, true))
		return;
	if (event->kind == EVENT_CREATE)
		find_lane(otlp, event->child)->starter = current_span(lane);
	if (event->kind == EVENT_WAIT) {
		pass_wakes_before(otlp, wait_woken(event) + 1);
		if (span)
			add_link(otlp, span, lane->waker);
		lane->waker = (struct span_name){ 0 };
	}
	if (span && !step->is_hidden)
		add_span_event(otlp, span, event);
}

static void take_step(struct otlp *otlp, const struct step *step)
{
	struct lane *lane = &otlp->lanes[step->task];

	if (step->kind == STEP_ENTRY) {
		pass_wakes_before(otlp, step->call.start);
		open_span(otlp, lane, &step->call);
	} else if (step->kind == STEP_EXIT) {
		pass_wakes_before(otlp, step->time + 1);
		close_span(otlp, lane, &step->call);
	} else {
		take_event(otlp, lane, step);
	}
}

/* Ids are the same whenever one trace is exported, and differ between traces. */
static uint64_t make_seed(const struct otlp *otlp)
{
	const struct trace *trace = otlp->view->trace;
	const uint64_t identity[] = { trace_summary(trace)->start, otlp->clock_offset,
				      trace_process(trace, 1)->pid };

	return XXH3_64bits(identity, sizeof(identity));
}

static void free_otlp(struct otlp *otlp)
{
	for (size_t id = 0; id <= trace_summary(otlp->view->trace)->tasks; id++) {
		vector_for_each(span, &otlp->lanes[id].spans)
			buffer_free(&span->fields);
		free(otlp->lanes[id].spans.items);
	}
	free(otlp->lanes);
	wait_index_free(&otlp->wakes);
	buffer_free(&otlp->details.texts);
	buffer_free(&otlp->spans);
	buffer_free(&otlp->batch);
}

bool export_otlp(struct view *view, const struct provenance *provenance, struct error *error)
{
	struct otlp otlp = { .view = view, .provenance = provenance };

	if (!view_needs_times(view, "--otlp", error))
		return false;
	if (!wall_clock_offset(view->trace, &otlp.clock_offset))
		view_note(view, "the trace has no wall-clock time, so its spans are dated 1970");
	otlp.seed = make_seed(&otlp);
	otlp.lanes = xcalloc((size_t)trace_summary(view->trace)->tasks + 1, sizeof(*otlp.lanes));
	find_wakes(&otlp);

	struct trace_walk *walk =
		trace_walk_begin(view->trace, &(struct walk_options){ .hidden_events = true });

	for (const struct step *step; !view->out->is_closed && (step = trace_walk_next(walk));)
		take_step(&otlp, step);
	trace_walk_end(walk);
	send_batch(&otlp);
	free_otlp(&otlp);
	return true;
}
