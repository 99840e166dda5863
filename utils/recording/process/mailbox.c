/* Prepares a process through a thread that waits in its agent, which needs no ptrace. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/recording/process/channel.h"
#include "utils/recording/process/tracee.h"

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
		if (mailbox->turn != TURN_RECORDER && caller->channel->on_stall)
			caller->channel->on_stall(caller->channel->stall_context);
	}
	return !caller->is_gone;
}

static long order_call(struct target *target, enum own_call call,
		       const uint64_t given[MOST_GIVEN_ARGUMENTS])
{
	struct caller *caller = (struct caller *)target;
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	mailbox->arguments[0] = call;
	memcpy(mailbox->arguments + 1, given, MOST_GIVEN_ARGUMENTS * sizeof(given[0]));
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

static bool write_code_as_debugger(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
	struct tracee tracee;
	struct error ignored;
	bool is_written = tracee_open(&tracee, (struct held_thread){ .pid = tid }, &ignored) &&
			  tracee.target.write_code(&tracee.target, address, bytes, size);

	tracee_close(&tracee);
	return is_written;
}

/* The pages stay executable meanwhile, since another thread may be running in them. */
static bool order_write_code(struct target *target, uint64_t address, const void *bytes,
			     size_t size)
{
	const struct caller *caller = (struct caller *)target;
	uint64_t start = ALIGN_DOWN(address, PAGE_BYTES);
	uint64_t length = address + size - start;

	if (MPROTECT_DROPS_GUARDS && caller_is_member(caller) &&
	    write_code_as_debugger(target->tid, address, bytes, size))
		return true;
	if (!(target->forbidden_calls & CALL_BIT(CALL_CLOSE_CODE)) &&
	    TARGET_CALL(target, CALL_OPEN_CODE, start, length) == 0)
		return order_write(target, address, bytes, size) &&
		       TARGET_CALL(target, CALL_CLOSE_CODE, start, length) == 0;
	/* A sandbox may forbid code that is writable. */
	return caller_is_member(caller) &&
	       write_code_as_debugger(target->tid, address, bytes, size);
}

bool caller_is_member(const struct caller *caller)
{
	const struct target *target = &caller->target;
	struct maps maps = { 0 };
	struct error ignored;
	char task[64];

	snprintf(task, sizeof(task), "/proc/%d/task/%d", target->pid, target->tid);

	bool is_member = target->pid != getpid() && access(task, F_OK) == 0 &&
			 maps_read(&maps, target->pid, &ignored) &&
			 channel_is_mapped(caller->channel, &maps);

	maps_free(&maps);
	return is_member;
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
					       .call = order_call,
					       .forbidden_calls = mailbox->forbidden_calls,
					       .address_limit = mailbox->address_limit },
				   .channel = channel,
				   .request = mailbox->request,
				   .request_flags = mailbox->request_flags,
				   .agent = mailbox->agent,
				   .may_confine_unseen = mailbox->may_confine_unseen };
	return true;
}

void caller_dismiss(struct caller *caller)
{
	struct mailbox *mailbox = &caller->channel->session->mailbox;

	if (caller->is_dismissed)
		return;
	caller->is_dismissed = true;
	mailbox->result = caller->is_granted;
	pass_turn(mailbox, ORDER_DONE);
	if (caller->is_gone)
		mailbox->holder = 0;
}
