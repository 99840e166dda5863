/* Goes through each connection's transfers in order of time, and cuts them into requests. */
#include "utils/show/analysis/joins.h"

#include <inttypes.h>

#include "utils/base/sorted.h"
#include "utils/show/analysis/sockets.h"

#define NO_MESSAGE UINT32_MAX

/* A server read a part of a message, or closed a connection with no answer. */
struct receipt {
	uint64_t time;
	uint32_t task, message;
};

typedef VECTOR(struct receipt) receipt_list;

/* One way of a connection. */
struct direction {
	const struct transfer_step *latest, *first_unread;
	uint64_t unread;
};

struct connection {
	struct joins *joins;
	receipt_list *receipts;
	const struct socket_end *client, *server; /* either may be `nobody` */
	struct direction requests, replies;
	const struct transfer_step *request; /* the first send of the latest message */
	uint32_t message;		     /* that one */
	size_t first_message;
	/* Without net/http's word for it, only their order tells that requests take turns. */
	bool is_http, has_replies, is_shared;
	bool is_read, is_answered; /* the latest message */
	uint64_t first_read;	   /* of the latest message that was read */
	bool handler_goes_on;	   /* the latest reply was sent by a call that began since then */
};

static const struct socket_end nobody;

static bool is_close(const struct transfer_step *transfer)
{
	return transfer->step == SOCKET_RECEIVED && !transfer->bytes;
}

static uint32_t owner_of(const struct transfer_step *transfer)
{
	return transfer->asker ? transfer->asker : transfer->task;
}

static void count_sent(struct direction *direction, const struct transfer_step *transfer)
{
	if (transfer->step == SOCKET_SENT_FEWER)
		direction->unread -= MIN(direction->unread, transfer->bytes);
	else
		direction->unread += transfer->bytes;
	if (transfer->step != SOCKET_SENDS)
		return;
	direction->latest = transfer;
	direction->first_unread = direction->first_unread ? direction->first_unread : transfer;
}

static void count_received(struct connection *connection, struct direction *direction,
			   const struct transfer_step *transfer, uint32_t peer)
{
	const struct transfer_step *send =
		direction->first_unread ? direction->first_unread : direction->latest;

	direction->unread -= MIN(direction->unread, transfer->bytes);
	direction->first_unread = NULL;
	vector_push(&connection->joins->arrivals,
		    (struct arrival){ transfer->time, send ? send->time : 0, transfer->task,
				      send ? send->task : 0, peer, JOIN_NO_PEER });
}

static bool begins_message(const struct connection *connection, const struct transfer_step *send)
{
	const struct transfer_step *request = connection->request;

	if (!request || owner_of(request) != owner_of(send))
		return true;
	if (connection->is_http)
		return request->since != send->since || request->asker != send->asker;
	return connection->has_replies ? connection->is_answered : !connection->requests.unread;
}

static void take_request(struct connection *connection, const struct transfer_step *send)
{
	struct joins *joins = connection->joins;

	/* What net/http does not send is a handshake at first, and later another protocol. */
	bool is_foreign = connection->is_http && !send->asker;

	if (is_foreign && !connection->request)
		return;
	if (!begins_message(connection, send)) {
		connection->is_shared |= send->since != connection->request->since;
		return;
	}
	if (connection->request)
		connection->is_shared |= connection->requests.unread ||
					 (connection->has_replies && !connection->is_answered);
	connection->request = send;
	connection->message = (uint32_t)joins->messages.count;
	connection->is_read = connection->is_answered = false;
	vector_push(&joins->messages,
		    (struct message){ .time = send->asker ? send->since : send->time,
				      .task = owner_of(send),
				      .peer = connection->client->peer,
				      .process = connection->server->process,
				      .state = is_foreign && connection->server != &nobody
						       ? JOIN_SHARED
						       : JOIN_NO_PEER });
}

static void take_of_client(struct connection *connection, const struct transfer_step *transfer)
{
	if (is_close(transfer))
		return;
	if (transfer->step == SOCKET_SENDS)
		take_request(connection, transfer);
	if (transfer->step != SOCKET_RECEIVED) {
		count_sent(&connection->requests, transfer);
		return;
	}
	count_received(connection, &connection->replies, transfer, connection->client->peer);
	connection->is_answered = true;
	connection->is_shared |= connection->request && connection->request->task != transfer->task;
}

/*
 * What is read ahead is left for the connection's own goroutine. That is one byte, or under TLS a
 * whole request, which cannot be placed while the handler of the one before may still run.
 */
static void take_receipt(struct connection *connection, const struct transfer_step *transfer)
{
	count_received(connection, &connection->requests, transfer, connection->server->peer);
	if (!transfer->asker || !connection->handler_goes_on)
		vector_push(connection->receipts,
			    (struct receipt){ transfer->time, owner_of(transfer),
					      connection->message });
	else if (transfer->bytes > 1 && connection->message != NO_MESSAGE)
		connection->joins->messages.items[connection->message].state = JOIN_SHARED;
	connection->first_read = connection->is_read ? connection->first_read : transfer->time;
	connection->is_read = true;
}

static void take_of_server(struct connection *connection, const struct transfer_step *transfer)
{
	if (is_close(transfer)) {
		if (connection->is_read && connection->request &&
		    !connection->joins->messages.items[connection->message].answered)
			vector_push(connection->receipts,
				    (struct receipt){ transfer->time, transfer->task, NO_MESSAGE });
		return;
	}
	if (transfer->step == SOCKET_RECEIVED) {
		take_receipt(connection, transfer);
		return;
	}
	count_sent(&connection->replies, transfer);
	if (transfer->step != SOCKET_SENDS || !connection->request)
		return;
	connection->handler_goes_on = transfer->since >= connection->first_read;
	if (connection->is_read)
		connection->joins->messages.items[connection->message].answered = transfer->time;
	else
		connection->is_shared |= connection->message > connection->first_message;
}

static enum join_state state_of(const struct connection *connection)
{
	const struct socket_end *client = connection->client, *server = connection->server;

	if (client == &nobody || server == &nobody)
		return client->is_ambiguous || server->is_ambiguous ? JOIN_AMBIGUOUS : JOIN_NO_PEER;
	if (client->has_gaps || server->has_gaps)
		return JOIN_HAS_GAPS;
	return connection->is_shared && !connection->is_http ? JOIN_SHARED : JOIN_CERTAIN;
}

/* A server that greets its client also has the last word. One that hands out jobs has not. */
static bool may_be_reversed(const struct connection *connection)
{
	const struct transfer_step *request = connection->requests.latest,
				   *reply = connection->replies.latest;

	return !connection->is_http && request && reply && reply->time < request->time &&
	       connection->server->first->step == SOCKET_SENDS &&
	       connection->server->first->time < connection->client->first->time;
}

static bool asks_by_http(const struct socket_end *end)
{
	for (const struct transfer_step *transfer = end->first; transfer != end->end; transfer++)
		if (transfer->asker && transfer->step == SOCKET_SENDS)
			return true;
	return false;
}

static void take_connection(struct connection *connection)
{
	const struct socket_end *client = connection->client, *server = connection->server;
	const struct transfer_step *asking = client->first, *serving = server->first;
	struct joins *joins = connection->joins;
	size_t first_arrival = joins->arrivals.count;

	connection->first_message = joins->messages.count;
	connection->message = NO_MESSAGE;
	connection->is_http = asks_by_http(client);
	for (const struct transfer_step *transfer = client->first; transfer != client->end;
	     transfer++)
		connection->has_replies |= transfer->step == SOCKET_RECEIVED && transfer->bytes;
	while (asking != client->end || serving != server->end) {
		if (serving == server->end ||
		    (asking != client->end && asking->time <= serving->time))
			take_of_client(connection, asking++);
		else
			take_of_server(connection, serving++);
	}

	enum join_state state = state_of(connection);
	enum join_state of_messages =
		state == JOIN_CERTAIN && may_be_reversed(connection) ? JOIN_UNDIRECTED : state;

	for (size_t i = connection->first_message; i < joins->messages.count; i++)
		joins->messages.items[i].state = MAX(joins->messages.items[i].state, of_messages);
	if (state == JOIN_NO_PEER)
		joins->arrivals.count = first_arrival;
	for (size_t i = first_arrival; i < joins->arrivals.count; i++)
		joins->arrivals.items[i].state = state;
}

/* Of a connection from before tracing, the end that sent first is taken for the client. */
static bool is_client(const struct socket_end *end)
{
	const struct socket_end *other = end->other;

	if (end->role || (other && other->role))
		return end->role ? end->role == SOCKET_DIALED : other->role == SOCKET_ACCEPTED;
	if (asks_by_http(end) || (other && asks_by_http(other)))
		return asks_by_http(end);
	if (other && (other->first->step == SOCKET_SENDS) == (end->first->step == SOCKET_SENDS))
		return end->first->time < other->first->time;
	return end->first->step == SOCKET_SENDS;
}

static int compare_receipts(const void *left, const void *right)
{
	const struct receipt *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->time, b->time);
}

static int compare_services(const void *left, const void *right)
{
	return COMPARE(((const struct service *)left)->message,
		       ((const struct service *)right)->message);
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->time, b->time);
}

/* A task works for a message until it has answered it, reads another, or hangs up. */
static void find_services(struct joins *joins, receipt_list *receipts)
{
	vector_sort(receipts, compare_receipts);
	for (size_t first = 0, next = 0; first < receipts->count; first = next) {
		const struct receipt *receipt = &receipts->items[first];

		while (next < receipts->count && receipts->items[next].task == receipt->task &&
		       receipts->items[next].message == receipt->message)
			next++;
		if (receipt->message == NO_MESSAGE)
			continue;

		const struct message *message = &joins->messages.items[receipt->message];
		uint64_t end = next < receipts->count && receipts->items[next].task == receipt->task
				       ? receipts->items[next].time - 1
				       : UINT64_MAX;
		uint64_t last_start = message->answered ? MIN(message->answered, end) : end;

		if (message->state == JOIN_CERTAIN && message->task != receipt->task &&
		    last_start >= receipt->time)
			vector_push(&joins->services,
				    (struct service){ { message->task, receipt->task, message->time,
							receipt->time, last_start, end },
						      receipt->message });
	}
	vector_sort(&joins->services, compare_services);
}

void joins_find(struct joins *joins, struct trace *trace)
{
	struct sockets sockets;
	receipt_list receipts = { 0 };

	sockets_find(&sockets, trace);
	*joins = (struct joins){ .left_out = sockets.left_out };
	vector_for_each(end, &sockets.ends) {
		if (end->other && end->other < end)
			continue;

		const struct socket_end *other = end->other ? end->other : &nobody;
		bool asks = is_client(end);

		take_connection(&(struct connection){ .joins = joins,
						      .receipts = &receipts,
						      .client = asks ? end : other,
						      .server = asks ? other : end });
	}
	sockets_free(&sockets);
	find_services(joins, &receipts);
	vector_sort(&joins->arrivals, compare_arrivals);
	vector_free(&receipts);
}

void joins_free(struct joins *joins)
{
	vector_free(&joins->messages);
	vector_free(&joins->services);
	vector_free(&joins->arrivals);
}

const struct arrival *joins_next_arrival(const struct joins *joins, uint32_t task, uint64_t time)
{
	const struct arrival key = { .time = time, .task = task };
	size_t at = lower_bound(&key, joins->arrivals.items, joins->arrivals.count, sizeof(key),
				compare_arrivals);

	return at < joins->arrivals.count && joins->arrivals.items[at].task == task
		       ? &joins->arrivals.items[at]
		       : NULL;
}

const char *join_doubt(enum join_state state)
{
	static const char *const doubts[] = {
		[JOIN_SHARED] = "the connection may carry several requests at once",
		[JOIN_AMBIGUOUS] = "several connections carried the same bytes at once",
		[JOIN_UNDIRECTED] = "it is not known which end of the connection asks",
		[JOIN_HAS_GAPS] = "some of the connection's events are missing",
	};

	return doubts[state];
}

char *joins_describe_limit(const struct joins *joins)
{
	return joins->left_out
		       ? xasprintf("%" PRIu64 " reads and writes of sockets beyond the first "
				   "%d are not joined; record a shorter time",
				   joins->left_out, MAX_TRANSFERS)
		       : NULL;
}
