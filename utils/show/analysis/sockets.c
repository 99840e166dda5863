/* Gathers a trace's transfers, and pairs its sockets: by their addresses, or by their first bytes.
 */
#include "utils/show/analysis/sockets.h"

#include "utils/base/map.h"
#include "utils/base/text.h"
#include "utils/program/go/runtime_names.h"

#define MOST_BYTES ((1U << 30) - 1)

struct digest {
	uint64_t digest, addresses, time;
	uint32_t socket;
	bool is_sent;
};

struct gathering {
	struct sockets *sockets;
	struct trace *trace;
	struct map numbers; /* 1 + the index of an end, by the trace's number */
	struct map losers;  /* tasks that lost events */
	VECTOR(struct digest) digests;
	uint8_t *plumbing; /* by function: 0 until it is known, then 1 + whether it is */
};

/* A request may take several writes, which these functions make for their caller. */
static bool is_plumbing(struct gathering *gathering, uint32_t id)
{
	static const char *const packages[] = { "net.*",      "internal/*",   "syscall.*",
						"bufio.*",    "crypto/tls.*", "io.*",
						"encoding/*", "fmt.*",	      "net/http.*" };
	const struct function_info *function = trace_function(gathering->trace, id);

	if (!gathering->plumbing[id])
		gathering->plumbing[id] = 1 + ((function->flags & FUNCTION_LIBRARY) ||
					       IS_LISTED(function->name, packages));
	return gathering->plumbing[id] - 1;
}

/* While a handler runs, net/http has another goroutine read on, which may get the next request. */
static uint32_t reads_ahead_for(struct trace *trace, uint32_t task)
{
	const struct task_info *info = &trace_task(trace, task)->info;

	return go_starts_reading_ahead(trace_location(trace, info->created_at)->function)
		       ? info->parent
		       : 0;
}

static void add_transfer(struct gathering *gathering, const struct step *step)
{
	struct sockets *sockets = gathering->sockets;
	const struct transfer_info *info = &step->event.transfer;
	bool is_sent = info->step == SOCKET_SENDS;

	if (!map_get(&gathering->numbers, info->socket)) {
		if (info->step == SOCKET_RECEIVED && !info->bytes)
			return;
		if (sockets->transfers.count >= MAX_TRANSFERS) {
			sockets->left_out++;
			return;
		}
		vector_push(
			&sockets->ends,
			(struct socket_end){ info->local, info->peer,
					     trace_task(gathering->trace, step->task)->info.process,
					     .role = info->role });
		map_put(&gathering->numbers, info->socket, sockets->ends.count);
	}

	uint32_t socket = (uint32_t)map_get(&gathering->numbers, info->socket) - 1;

	if (sockets->transfers.count >= MAX_TRANSFERS) {
		sockets->ends.items[socket].has_gaps = true;
		sockets->left_out++;
		return;
	}
	vector_push(&sockets->transfers,
		    (struct transfer_step){ step->time,
					    info->asker ? info->asked : step->call.place, socket,
					    step->task,
					    info->step == SOCKET_RECEIVED
						    ? reads_ahead_for(gathering->trace, step->task)
						    : info->asker,
					    MIN(info->bytes, MOST_BYTES), info->step });
	if (info->digest)
		vector_push(&gathering->digests,
			    (struct digest){ info->digest,
					     (uint64_t)(is_sent ? info->local : info->peer) << 32 |
						     (is_sent ? info->peer : info->local),
					     step->time, socket, is_sent });
}

static void gather(struct gathering *gathering)
{
	struct trace_walk *walk =
		trace_walk_begin(gathering->trace, &(struct walk_options){ .order = WALK_AS_STORED,
									   .unfiltered = true,
									   .causes = true });

	for (const struct step *step; (step = trace_walk_next(walk));) {
		if (step->kind == STEP_ENTRY && !is_plumbing(gathering, step->call.function))
			trace_walk_set_place(walk, step->call.start);
		else if (step->kind == STEP_EVENT && step->event.kind == EVENT_TRANSFER)
			add_transfer(gathering, step);
		else if (step->kind == STEP_EVENT && step->event.kind == EVENT_LOST)
			map_put(&gathering->losers, step->task, true);
	}
	trace_walk_end(walk);
}

static int compare_transfers(const void *left, const void *right)
{
	const struct transfer_step *a = left, *b = right;

	if (a->socket != b->socket)
		return COMPARE(a->socket, b->socket);
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->step, b->step);
}

static void pair(struct socket_end *a, struct socket_end *b)
{
	if (a == b || a->other || b->other || (a->role && a->role == b->role))
		return;
	a->other = b;
	b->other = a;
}

static uint64_t addresses_of(const struct socket_end *end)
{
	return (uint64_t)MIN(end->local, end->peer) << 32 | MAX(end->local, end->peer);
}

static int compare_ends(const void *left, const void *right)
{
	const struct socket_end *a = *(const struct socket_end *const *)left;
	const struct socket_end *b = *(const struct socket_end *const *)right;

	return addresses_of(a) != addresses_of(b) ? COMPARE(addresses_of(a), addresses_of(b))
						  : COMPARE(a->first->time, b->first->time);
}

/* Ports are used again, so an end belongs with the next that has its addresses the other way. */
static void pair_by_addresses(struct sockets *sockets, const struct trace *trace)
{
	VECTOR(struct socket_end *) ends = { 0 };

	vector_for_each(end, &sockets->ends)
		if (!starts_with(trace_text(trace, end->local), "unix:"))
			vector_push(&ends, end);
	vector_sort(&ends, compare_ends);
	for (size_t i = 1; i < ends.count; i++) {
		struct socket_end *a = ends.items[i - 1], *b = ends.items[i];

		if (a->local == b->peer && a->peer == b->local &&
		    (a->first->step == SOCKET_SENDS || !a->role ||
		     b->first->time <= a->end[-1].time))
			pair(a, b);
	}
	vector_free(&ends);
}

static int compare_digests(const void *left, const void *right)
{
	const struct digest *a = left, *b = right;

	if (a->digest != b->digest)
		return COMPARE(a->digest, b->digest);
	return a->addresses != b->addresses ? COMPARE(a->addresses, b->addresses)
					    : COMPARE(a->time, b->time);
}

/* Two ends are a pair if one received what the other sent, while no other sent the same. */
static void pair_by_digests(struct gathering *gathering)
{
	struct socket_end *ends = gathering->sockets->ends.items;
	const struct digest *digests = gathering->digests.items;
	size_t under_way = 0, first = 0;

	for (size_t i = 0; i < gathering->digests.count; i++) {
		if (i && (digests[i].digest != digests[i - 1].digest ||
			  digests[i].addresses != digests[i - 1].addresses))
			under_way = 0;
		if (digests[i].is_sent) {
			first = under_way++ ? first : i;
		} else if (under_way && !--under_way && i == first + 1) {
			pair(&ends[digests[first].socket], &ends[digests[i].socket]);
		} else if (first < i && digests[first].digest == digests[i].digest) {
			while (first + 1 < i && !under_way)
				ends[digests[first++].socket].is_ambiguous = true;
			ends[digests[first].socket].is_ambiguous = true;
		}
	}
}

void sockets_find(struct sockets *sockets, struct trace *trace)
{
	struct gathering gathering = { .sockets = sockets, .trace = trace };

	*sockets = (struct sockets){ 0 };
	if (!trace_fact(trace, SOCKETS_FACT))
		return;
	gathering.plumbing = xcalloc((size_t)trace_summary(trace)->functions + 1, 1);
	gather(&gathering);
	vector_sort(&sockets->transfers, compare_transfers);
	vector_for_each(transfer, &sockets->transfers) {
		struct socket_end *end = &sockets->ends.items[transfer->socket];

		end->first = end->first ? end->first : transfer;
		end->end = transfer + 1;
		end->has_gaps |= map_get(&gathering.losers, transfer->task) ||
				 map_get(&gathering.losers, transfer->asker);
	}
	pair_by_addresses(sockets, trace);
	vector_sort(&gathering.digests, compare_digests);
	pair_by_digests(&gathering);
	free(gathering.plumbing);
	map_free(&gathering.numbers);
	map_free(&gathering.losers);
	vector_free(&gathering.digests);
}

void sockets_free(struct sockets *sockets)
{
	vector_free(&sockets->transfers);
	vector_free(&sockets->ends);
}
