/* Keeps an agenda of the moments at which strands open and close, and goes through it with the
 * walk. */
#include "utils/show/analysis/strands.h"

#define NEVER UINT64_MAX

enum moment_kind {
	TASK_STARTS,
	MESSAGE_LEAVES,
	SERVICE_BEGINS,
	SERVICE_ENDS,
	TASK_ENDS,
};

struct moment {
	uint64_t time;
	uint64_t next_opening; /* the time of the next one in the same task */
	enum moment_kind kind;
	uint32_t index; /* a task, a message or a service */
};

/* One task, as far as the walk has come. */
struct lane {
	void *own;	 /* its strand, or that of its root call; or NULL */
	uint32_t depth;	 /* of its open calls */
	uint32_t base;	 /* the depth of the call that is served, while one is open */
	uint32_t serves; /* 1 + a service whose strand is open, or 0 */
	bool is_nested, is_in_service, is_over, has_served;
	uint64_t next_opening;
};

struct strands {
	struct trace *trace;
	const struct joins *joins;
	struct strand_handler handler;
	struct lane *lanes;	 /* by task */
	void **service_strands;	 /* by service */
	uint32_t *first_service; /* by message: 1 + its index, or 0 */
	VECTOR(struct moment) agenda;
	size_t next;
};

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->index, b->index);
}

/* The task in which a strand opens; 0 for another kind of moment. */
static uint32_t opener_of(const struct strands *strands, const struct moment *moment)
{
	if (moment->kind == TASK_STARTS)
		return trace_task(strands->trace, moment->index)->info.parent;
	return moment->kind == MESSAGE_LEAVES ? strands->joins->messages.items[moment->index].task
					      : 0;
}

static void add_moment(struct strands *strands, uint64_t time, enum moment_kind kind, size_t index)
{
	vector_push(&strands->agenda, (struct moment){ time, NEVER, kind, (uint32_t)index });
}

static void make_agenda(struct strands *strands)
{
	const struct joins *joins = strands->joins;

	strands->lanes[0].next_opening = NEVER;
	for (uint32_t id = 1; id <= trace_summary(strands->trace)->tasks; id++) {
		const struct trace_task *task = trace_task(strands->trace, id);
		const struct task_info *info = &task->info;

		strands->lanes[id].next_opening = NEVER;
		if (!info->parent || info->is_system)
			continue;
		add_moment(strands, task_asked_for(info), TASK_STARTS, id);
		add_moment(strands, task->end, TASK_ENDS, id);
	}
	for (size_t i = 0; i < joins->messages.count; i++)
		add_moment(strands, joins->messages.items[i].time, MESSAGE_LEAVES, i);
	for (size_t i = joins->services.count; i--;) {
		const struct service *service = &joins->services.items[i];

		strands->first_service[service->message] = (uint32_t)i + 1;
		add_moment(strands, service->branch.begin, SERVICE_BEGINS, i);
		add_moment(strands, service->branch.last_start, SERVICE_ENDS, i);
		trace_follow_branch(strands->trace, service->branch);
	}
	vector_sort(&strands->agenda, compare_moments);
	for (size_t i = strands->agenda.count; i--;) {
		struct moment *moment = &strands->agenda.items[i];
		struct lane *opener = &strands->lanes[opener_of(strands, moment)];

		moment->next_opening = opener->next_opening;
		opener->next_opening = moment->time;
	}
}

struct strands *strands_create(struct trace *trace, const struct joins *joins,
			       struct strand_handler handler)
{
	struct strands strands = {
		.trace = trace,
		.joins = joins,
		.handler = handler,
		.lanes = xcalloc((size_t)trace_summary(trace)->tasks + 1, sizeof(struct lane)),
		.service_strands = (void **)xcalloc(joins->services.count + 1, sizeof(void *)),
		.first_service = xcalloc(joins->messages.count + 1, sizeof(uint32_t)),
	};

	make_agenda(&strands);
	return xmemdup(&strands, sizeof(strands));
}

static void *open_strand(const struct strands *strands, void *parent, struct strand_start start)
{
	return strands->handler.open(strands->handler.context, parent, &start);
}

static void close_strand(const struct strands *strands, void **strand)
{
	if (*strand)
		strands->handler.close(strands->handler.context, *strand);
	*strand = NULL;
}

/* Each closes its strand only once the calls in that have ended. */
static void end_service(struct strands *strands, struct lane *lane)
{
	lane->has_served = lane->is_in_service;
	if (lane->is_in_service || !lane->serves)
		return;
	close_strand(strands, &strands->service_strands[lane->serves - 1]);
	lane->serves = 0;
}

static void end_own_strand(struct strands *strands, struct lane *lane)
{
	if (!lane->depth && (lane->is_over || !lane->is_nested)) {
		close_strand(strands, &lane->own);
		lane->is_nested = false;
	}
}

static void send_message(struct strands *strands, void *parent, uint32_t index)
{
	const struct joins *joins = strands->joins;
	const struct message *message = &joins->messages.items[index];
	void *strand = open_strand(
		strands, parent,
		(struct strand_start){ STRAND_MESSAGE, message->task, message->time, message });

	for (size_t i = (size_t)strands->first_service[index] - 1;
	     i < joins->services.count && joins->services.items[i].message == index; i++)
		strands->service_strands[i] = open_strand(
			strands, strand,
			(struct strand_start){ STRAND_SERVICE, joins->services.items[i].branch.to,
					       message->time, message });
	close_strand(strands, &strand);
}

static void take_opening(struct strands *strands, const struct moment *moment)
{
	struct lane *opener = &strands->lanes[opener_of(strands, moment)];
	void *parent = opener->serves ? strands->service_strands[opener->serves - 1] : opener->own;

	opener->next_opening = moment->next_opening;
	if (parent && moment->kind == MESSAGE_LEAVES) {
		send_message(strands, parent, moment->index);
	} else if (parent && !strands->lanes[moment->index].own) {
		strands->lanes[moment->index].is_nested = true;
		strands->lanes[moment->index].own = open_strand(
			strands, parent,
			(struct strand_start){ STRAND_TASK, moment->index, moment->time, NULL });
	}
}

static void take_moment(struct strands *strands, const struct moment *moment)
{
	if (moment->kind <= MESSAGE_LEAVES) {
		take_opening(strands, moment);
		return;
	}
	if (moment->kind == TASK_ENDS) {
		strands->lanes[moment->index].is_over = true;
		end_own_strand(strands, &strands->lanes[moment->index]);
		return;
	}

	struct lane *lane =
		&strands->lanes[strands->joins->services.items[moment->index].branch.to];

	if (moment->kind == SERVICE_BEGINS && !lane->serves &&
	    strands->service_strands[moment->index])
		lane->serves = moment->index + 1;
	else if (moment->kind == SERVICE_ENDS && lane->serves == moment->index + 1)
		end_service(strands, lane);
	else if (moment->kind == SERVICE_ENDS)
		close_strand(strands, &strands->service_strands[moment->index]);
}

static void enter(struct strands *strands, struct lane *lane, const struct step *step)
{
	if (lane->serves && !lane->is_in_service &&
	    branch_holds(&strands->joins->services.items[lane->serves - 1].branch, step->call.start,
			 step->call.end)) {
		lane->is_in_service = true;
		lane->base = step->depth;
	}
	if (!lane->is_in_service && !lane->own)
		lane->own = open_strand(
			strands, NULL,
			(struct strand_start){ STRAND_ROOT, step->task, step->time, NULL });
}

void strands_take(struct strands *strands, const struct step *step)
{
	struct lane *lane = &strands->lanes[step->task];
	struct step own = *step;

	while (strands->next < strands->agenda.count &&
	       strands->agenda.items[strands->next].time < step->time)
		take_moment(strands, &strands->agenda.items[strands->next++]);
	if (step->kind == STEP_ENTRY)
		enter(strands, lane, step);

	void *strand = lane->is_in_service ? strands->service_strands[lane->serves - 1] : lane->own;

	own.depth -= lane->is_in_service ? lane->base : 0;
	own.is_leaf &= lane->next_opening >= step->call.end;
	if (step->kind != STEP_EVENT)
		lane->depth = step->depth + (step->kind == STEP_ENTRY);
	if (strand)
		strands->handler.step(strands->handler.context, strand, &own);
	if (step->kind != STEP_EXIT)
		return;
	if (lane->is_in_service && step->depth == lane->base) {
		lane->is_in_service = false;
		if (lane->has_served)
			end_service(strands, lane);
	}
	end_own_strand(strands, lane);
}

void strands_free(struct strands *strands)
{
	while (strands->next < strands->agenda.count)
		take_moment(strands, &strands->agenda.items[strands->next++]);
	for (size_t i = 0; i < strands->joins->services.count; i++)
		close_strand(strands, &strands->service_strands[i]);
	for (size_t id = 0; id <= trace_summary(strands->trace)->tasks; id++)
		close_strand(strands, &strands->lanes[id].own);
	vector_free(&strands->agenda);
	free(strands->lanes);
	free((void *)strands->service_strands);
	free(strands->first_service);
	free(strands);
}
