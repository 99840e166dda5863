/* Watches a gc program's system calls on sockets, so that a write can be joined to its read. */
#include "libmcount/sockets.h"

#include <errno.h>
#include <sys/socket.h>

#include "libmcount/hooks.h"
#include "libmcount/kernel.h"
#include "libmcount/read.h"

#define NO_SUCH_FAMILY AF_MAX

static bool sends(uint32_t number)
{
	return number == SYS_write || number == SYS_writev || number == SYS_sendto ||
	       number == SYS_sendmsg || number == SYS_sendfile;
}

static bool receives(uint32_t number)
{
	return number == SYS_read || number == SYS_readv || number == SYS_recvfrom ||
	       number == SYS_recvmsg;
}

static bool accepts(uint32_t number)
{
	return number == SYS_accept4 || number == SYS_accept;
}

static bool has_one_buffer(uint32_t number)
{
	return number == SYS_read || number == SYS_write;
}

bool may_concern_sockets(uint32_t number)
{
	return sends(number) || receives(number) || accepts(number) || number == SYS_connect ||
	       number == SYS_close || number == SYS_dup3;
}

static struct socket_slot *forget(uint32_t descriptor, enum socket_role role)
{
	struct socket_slot *slot = &agent_threads()->sockets[descriptor % SOCKET_SLOTS];

	slot->family = AF_UNSPEC;
	slot->descriptor = descriptor;
	slot->closings++;
	slot->role = role;
	slot->sent = slot->received = (struct socket_digest){ 0 };
	return slot;
}

/* Room for the addresses, all zeros; NULL if the note must be dropped. */
static struct socket_ends *begin_socket_note(const struct writing *writing,
					     const struct socket_slot *slot)
{
	uint64_t goid = goid_of(current_g());
	struct record *room = writing_reserve(writing, note_length(NOTE_SOCKET), goid, LOST_EVENT);

	if (!room)
		return NULL;

	void *ends = note_fill(writing->thread, NOTE_SOCKET, agent_clock(),
			       (struct note){ goid, slot->descriptor, slot->closings, slot->role });

	for (size_t i = 0; i < sizeof(struct socket_ends) / sizeof(uint64_t); i++)
		((volatile uint64_t *)ends)[i] = 0;
	return ends;
}

static bool ask_for_name(enum own_call call, uint32_t descriptor, uint8_t *name)
{
	socklen_t size = sizeof(struct sockaddr_un);

	if (forbidden_calls() & CALL_BIT(call))
		tell_recorder(NEWS_SOCKETS_UNNAMED);
	return OWN_CALL(call, descriptor, name, &size) == 0;
}

/* NULL if it is no connected socket. The recorder is told of one when it is first met. */
static struct socket_slot *socket_of(const struct writing *writing, uint32_t descriptor)
{
	struct socket_slot *slot = &agent_threads()->sockets[descriptor % SOCKET_SLOTS];

	if (slot->descriptor != descriptor)
		forget(descriptor, SOCKET_ROLE_UNKNOWN);
	if (slot->family != AF_UNSPEC)
		return slot->family == NO_SUCH_FAMILY ? NULL : slot;

	struct socket_ends *ends = begin_socket_note(writing, slot);

	if (!ends)
		return NULL;

	uint8_t family = ask_for_name(CALL_GET_PEER_NAME, descriptor, ends->peer) &&
					 ask_for_name(CALL_GET_SOCKET_NAME, descriptor, ends->local)
				 ? ends->peer[0]
				 : AF_UNSPEC;
	bool is_socket = family == AF_INET || family == AF_INET6 || family == AF_UNIX;

	if (is_socket)
		stream_commit(writing->thread, note_length(NOTE_SOCKET));
	/* Last, so that no other thread's note on it is earlier than that one. */
	slot->family = is_socket ? family : NO_SUCH_FAMILY;
	return is_socket ? slot : NULL;
}

/* FNV-1a, with the count of bytes above it; 0 past the first bytes. */
static uint64_t digest_of(struct socket_digest *digest, uint64_t buffer, uint64_t size)
{
	uint8_t part[32];

	if (digest->bytes >= DIGESTED_BYTES)
		return 0;
	size = MIN(size, DIGESTED_BYTES - digest->bytes);
	for (uint64_t done = 0; done < size; done += sizeof(part)) {
		size_t count = MIN(size - done, sizeof(part));

		if (!buffer || !guarded_copy(part, buffer + done, count)) {
			digest->bytes = DIGESTED_BYTES;
			return 0;
		}
		for (size_t i = 0; i < count; i++)
			digest->hash = (digest->hash ^ part[i]) * 16777619U;
	}
	digest->bytes += size;
	return (uint64_t)digest->bytes << 32 | digest->hash;
}

static void note_step(const struct writing *writing, const struct socket_slot *slot,
		      enum socket_step step, uint64_t bytes, uint64_t digest)
{
	write_note_about(
		writing, NOTE_TRANSFER, agent_clock(),
		(struct note){ goid_of(current_g()),
			       (uint64_t)step << 32 | (slot ? slot->descriptor : NO_SOCKET), bytes,
			       digest });
}

/* The kernel names no peer until it is connected, but a goroutine waits for just that. */
static void before_connect(const struct writing *writing, uint32_t descriptor, uint64_t address,
			   uint64_t size)
{
	const struct socket_slot *slot = forget(descriptor, SOCKET_DIALED);
	struct socket_ends *ends = begin_socket_note(writing, slot);

	if (!ends ||
	    !read_call_argument(ends->peer, address, MIN(size, sizeof(struct sockaddr_un))))
		return;
	stream_commit(writing->thread, note_length(NOTE_SOCKET));
	note_step(writing, slot, SOCKET_WOULD_BLOCK, 0, 0);
}

static void before_close(const struct writing *writing, uint32_t descriptor)
{
	const struct socket_slot *slot = &agent_threads()->sockets[descriptor % SOCKET_SLOTS];

	if (slot->descriptor == descriptor && slot->family != AF_UNSPEC &&
	    slot->family != NO_SUCH_FAMILY)
		note_step(writing, slot, SOCKET_RECEIVED, 0, 0);
}

void before_socket_call(const struct writing *writing, const struct registers *registers)
{
	uint32_t number = (uint32_t)gc_call_word(registers, 0, false);
	uint32_t descriptor = (uint32_t)gc_call_word(registers, 1, false);
	uint64_t second = gc_call_word(registers, 2, false),
		 third = gc_call_word(registers, 3, false);
	struct socket_call call = { current_g(), has_one_buffer(number) ? second : 0,
				    has_one_buffer(number) ? third : 0, number, descriptor };
	struct socket_slot *slot;

	if (number == SYS_close && writing->thread && goid_of(call.g))
		before_close(writing, descriptor);
	if (number == SYS_close || number == SYS_dup3) {
		forget(number == SYS_close ? descriptor : (uint32_t)second, SOCKET_ROLE_UNKNOWN);
		return;
	}
	if (!writing->thread || !goid_of(call.g))
		return;
	if (number == SYS_connect) {
		before_connect(writing, descriptor, second, third);
		return;
	}
	if (sends(number) && (slot = socket_of(writing, descriptor)))
		note_step(writing, slot, SOCKET_SENDS, call.told_bytes,
			  slot->family == AF_UNIX && call.told_bytes
				  ? digest_of(&slot->sent, call.buffer, call.told_bytes)
				  : 0);
	writing->thread->socket_call = call;
}

static void after_sending(const struct writing *writing, struct socket_slot *slot, uint64_t told,
			  uint64_t sent)
{
	if (sent == told)
		return;
	slot->sent.bytes = DIGESTED_BYTES;
	note_step(writing, slot, sent < told ? SOCKET_SENT_FEWER : SOCKET_SENT_MORE,
		  MAX(sent, told) - MIN(sent, told), 0);
}

void after_system_call(const struct writing *writing, const struct registers *registers)
{
	struct socket_call *call = writing->thread ? &writing->thread->socket_call : NULL;
	uint64_t failure = gc_call_word(registers, 2, true);
	uint64_t result = failure ? 0 : gc_call_word(registers, 0, true);

	/* A signal handler's call is another g's. */
	if (!call || call->g != current_g())
		return;
	call->g = 0;

	struct socket_slot *slot =
		accepts(call->number) ? NULL : socket_of(writing, call->descriptor);

	if (accepts(call->number) && !failure)
		forget((uint32_t)result, SOCKET_ACCEPTED);
	else if (slot && sends(call->number))
		after_sending(writing, slot, call->told_bytes, result);
	else if (slot && result)
		note_step(writing, slot, SOCKET_RECEIVED, result,
			  slot->family == AF_UNIX ? digest_of(&slot->received, call->buffer, result)
						  : 0);
	if (failure == EAGAIN)
		note_step(writing, slot, SOCKET_WOULD_BLOCK, 0, 0);
}
