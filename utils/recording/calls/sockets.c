/* Keeps each process's sockets, and writes what its goroutines send and receive. */
#include "utils/recording/calls/sockets.h"

#include <arpa/inet.h>

/* A trace's texts are held in memory, and a public service meets addresses without end. */
#define MAX_ADDRESSES 500000

#define MAPPED_IPV4_START 12

struct socket {
	struct transfer_info ends;
	uint64_t closings;
};

/* As Go spells it. A Unix socket's starts with "unix:". */
static char *spell_address(const uint8_t *bytes)
{
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
		struct sockaddr_un local;
	} address;
	const char *path = address.local.sun_path;
	char host[INET6_ADDRSTRLEN] = "";

	memcpy(&address, bytes, sizeof(address));
	if (address.local.sun_family == AF_UNIX)
		return xasprintf("unix:%s%.*s", !path[0] && path[1] ? "@" : "",
				 (int)sizeof(address.local.sun_path) - 1, path + !path[0]);
	if (address.local.sun_family == AF_INET)
		inet_ntop(AF_INET, &address.four.sin_addr, host, sizeof(host));
	else if (address.local.sun_family != AF_INET6)
		return NULL;
	else if (IN6_IS_ADDR_V4MAPPED(&address.six.sin6_addr))
		inet_ntop(AF_INET, address.six.sin6_addr.s6_addr + MAPPED_IPV4_START, host,
			  sizeof(host));
	else
		inet_ntop(AF_INET6, &address.six.sin6_addr, host, sizeof(host));
	return xasprintf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host,
			 ntohs(address.four.sin_port));
}

static uint32_t text_of_address(struct task_registry *registry, const uint8_t *bytes)
{
	struct trace_writer *writer = registry->calls.sites.writer;
	char *text = registry->address_count < MAX_ADDRESSES ? spell_address(bytes) : NULL;
	uint32_t id = text ? trace_add_text(writer, text) : 0;

	if (id > registry->last_address) {
		registry->last_address = id;
		if (++registry->address_count == MAX_ADDRESSES)
			trace_add_caveat(writer, "after 500,000 addresses, the peers of further "
						 "connections are neither named nor joined");
	}
	free(text);
	return id;
}

void take_socket_note(struct task_registry *registry, struct task *task,
		      const struct stamped_note *note)
{
	struct map *sockets = &task->process->sockets;
	uint32_t descriptor = (uint32_t)note->note.b;
	struct socket *socket = map_get_pointer(sockets, descriptor);
	struct transfer_info ends = { .role = MIN(note->note.d, SOCKET_ACCEPTED),
				      .local = text_of_address(registry, note->extra->ends.local),
				      .peer = text_of_address(registry, note->extra->ends.peer) };

	/* Two threads may both meet it first. */
	if (socket && socket->closings == note->note.c && socket->ends.local == ends.local &&
	    socket->ends.peer == ends.peer)
		return;
	if (!socket)
		map_put_pointer(sockets, descriptor, socket = xmalloc(sizeof(*socket)));
	if (!registry->socket_count)
		trace_set_fact(registry->calls.sites.writer, SOCKETS_FACT, "watched");
	ends.socket = ++registry->socket_count;
	*socket = (struct socket){ ends, note->note.c };
}

void take_transfer_note(struct task_registry *registry, struct task *task,
			const struct stamped_note *note)
{
	const struct socket *socket =
		map_get_pointer(&task->process->sockets, (uint32_t)note->note.b);
	uint64_t step = note->note.b >> 32;

	task->peer = socket && step == SOCKET_WOULD_BLOCK ? socket->ends.peer : 0;
	if (!socket || step >= SOCKET_WOULD_BLOCK || !socket->ends.peer || !registry->is_timed)
		return;

	struct task_event event = { EVENT_TRANSFER, note->time, .transfer = socket->ends };

	event.transfer.step = (enum socket_step)step;
	event.transfer.bytes = note->note.c;
	event.transfer.digest = note->note.d;
	if (step == SOCKET_SENDS) {
		event.transfer.asker = task->asker;
		event.transfer.asked = task->asked;
	}
	task_write_event(task->writer, &event);
}
