/* Asks the recorder for what only it can plan, and carries out its orders. */
#include "libmcount/hooks.h"

static void obey(struct mailbox *mailbox)
{
	const uint64_t *argument = mailbox->arguments;
	size_t size = MIN(argument[1], MAILBOX_SIZE);

	if (mailbox->order == ORDER_SYSCALL)
		mailbox->result =
			OWN_CALL((enum own_call)argument[0], argument[1], argument[2], argument[3]);
	else if (mailbox->order == ORDER_READ)
		guarded_copy(mailbox->data, argument[0], size);
	else if (mailbox->order == ORDER_WRITE &&
		 guarded_copy(pointer_to(argument[0]), (uintptr_t)mailbox->data, size))
		publish_code(argument[0], size);
}

static bool take(struct mailbox *mailbox)
{
	uint32_t pid = own_pid();

	while (recorder_is_listening()) {
		uint32_t holder = 0;

		if (atomic_compare_exchange_strong(&mailbox->holder, &holder, pid))
			return true;
		wait_on(&mailbox->holder, holder);
	}
	return false;
}

static bool exchange(struct mailbox *mailbox)
{
	mailbox->turn = TURN_RECORDER;
	wake_all(&mailbox->turn);
	wake_recorder();
	while (mailbox->turn == TURN_RECORDER && recorder_is_listening())
		wait_on(&mailbox->turn, TURN_RECORDER);
	return recorder_is_listening();
}

bool ask_recorder(enum request request, uint32_t flags)
{
	struct mailbox *mailbox = &agent_session()->mailbox;
	uint64_t mask = block_signals();
	bool is_granted = false;

	if (take(mailbox)) {
		mailbox->request = request;
		mailbox->request_flags = flags;
		mailbox->tid = own_tid();
		mailbox->forbidden_calls = forbidden_calls();
		mailbox->may_confine_unseen = agent.settings.may_confine_unseen;
		mailbox->address_limit.shown = agent.address_limit.shown;
		mailbox->address_limit.actual = agent.address_limit.actual;
		mailbox->agent = (uintptr_t)&agent;
		mailbox->thread_pointer = request == REQUEST_MODULES ? thread_pointer() : 0;
		while (exchange(mailbox) && mailbox->order != ORDER_DONE)
			obey(mailbox);
		/* For what the recorder wrote by itself. */
		publish_code(0, 0);
		is_granted = mailbox->order == ORDER_DONE && mailbox->result == 1;
		mailbox->holder = 0;
		wake_all(&mailbox->holder);
	}
	restore_signals(mask);
	return is_granted;
}
