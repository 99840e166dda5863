/* Prepares a process through a thread that waits in its agent, which needs no ptrace. */
#include <errno.h>
#include <sys/mman.h>

#include "utils/target/channel.h"

#define LIVENESS_INTERVAL 10000000

/* A zombie can still be signalled, but has no memory. */
static bool is_alive(pid_t pid)
{
	struct buffer sizes = { 0 };
	bool has_memory = read_proc_file(pid, "statm", &sizes) && buffer_text(&sizes)[0] != '0';

	buffer_free(&sizes);
	return has_memory;
}

static void pass_turn(struct mailbox *mailbox, enum order order)
{
	mailbox->order = order;
	mailbox->turn = TURN_AGENT;
	futex_wake_all(&mailbox->turn);
}

static bool give_order(struct caller *caller, enum order order)
{
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	if (caller->is_gone)
		return false;
	pass_turn(mailbox, order);
	while (mailbox->turn != TURN_RECORDER && !caller->is_gone) {
		futex_wait_briefly(&mailbox->turn, TURN_AGENT, LIVENESS_INTERVAL);
		caller->is_gone = mailbox->turn != TURN_RECORDER && !is_alive(caller->target.pid);
	}
	return !caller->is_gone;
}

static long order_syscall(struct target *target, const uint64_t call[SYSCALL_WORDS])
{
	struct caller *caller = (struct caller *)target;
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	memcpy(mailbox->arguments, call, sizeof(mailbox->arguments));
	return give_order(caller, ORDER_SYSCALL) ? mailbox->result : -ESRCH;
}

static bool order_copy(struct caller *caller, uint64_t address, uint8_t *to, const uint8_t *from,
		       size_t size)
{
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	for (size_t done = 0; done < size; done += MAILBOX_SIZE) {
		size_t part = MIN(size - done, MAILBOX_SIZE);

		mailbox->arguments[0] = address + done;
		mailbox->arguments[1] = part;
		if (from)
			memcpy(mailbox->data, from + done, part);
		if (!give_order(caller, from ? ORDER_WRITE : ORDER_READ))
			return false;
		if (to)
			memcpy(to + done, mailbox->data, part);
	}
	return true;
}

static bool order_read(struct target *target, uint64_t address, void *bytes, size_t size)
{
	return order_copy((struct caller *)target, address, bytes, NULL, size);
}

static bool order_write(struct target *target, uint64_t address, const void *bytes, size_t size)
{
	return order_copy((struct caller *)target, address, NULL, bytes, size);
}

/* The pages stay executable meanwhile, since another thread may be running in them. */
static bool order_write_code(struct target *target, uint64_t address, const void *bytes,
			     size_t size)
{
	uint64_t start = ALIGN_DOWN(address, PAGE_BYTES);
	uint64_t length = address + size - start;

	return TARGET_SYSCALL(target, SYS_mprotect, start, length,
			      PROT_READ | PROT_WRITE | PROT_EXEC) == 0 &&
	       order_write(target, address, bytes, size) &&
	       TARGET_SYSCALL(target, SYS_mprotect, start, length, PROT_READ | PROT_EXEC) == 0;
}

bool channel_take_request(struct channel *channel, struct caller *caller)
{
	struct mailbox *mailbox = &channel->session->mailbox;
	uint32_t holder = mailbox->holder;

	if (mailbox->turn != TURN_RECORDER) {
		/* A process that was killed while it held the mailbox would block all others. */
		if (holder && process_is_gone(holder))
			atomic_compare_exchange_strong(&mailbox->holder, &holder, 0);
		return false;
	}
	*caller = (struct caller){ .target = { .pid = (pid_t)mailbox->holder,
					       .tid = (pid_t)mailbox->tid,
					       .thread_pointer = mailbox->thread_pointer,
					       .read = order_read,
					       .write = order_write,
					       .write_code = order_write_code,
					       .syscall = order_syscall },
				   .channel = channel,
				   .request = mailbox->request,
				   .agent = mailbox->agent };
	return true;
}

void caller_dismiss(struct caller *caller)
{
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	if (caller->is_dismissed)
		return;
	caller->is_dismissed = true;
	pass_turn(mailbox, ORDER_DONE);
	if (caller->is_gone)
		mailbox->holder = 0;
}
