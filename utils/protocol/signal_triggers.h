/* What agent and recorder share about the signals that --signal names. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "machine/system_call.h"

#define AGENT_HANDLER_SYMBOL "tracer_signal_handler"
#define AGENT_RESTORER_SYMBOL "tracer_signal_return"

#define LAST_SIGNAL 64

/* A set of signals is a word of these bits, as in the kernel. */
#define SIGNAL_BIT(number) (1ULL << ((number) - 1))

static inline bool signal_is_in(uint64_t set, uint64_t number)
{
	return number >= 1 && number <= LAST_SIGNAL && (set & SIGNAL_BIT(number));
}

/* As the kernel's struct sigaction. */
struct signal_action {
	uint64_t handler, flags, restorer, mask;
};

#define SIGNAL_LOG_SLOTS 256
#define SLOT_BEING_FILLED UINT32_MAX

/* Signals that the recorder has yet to take, in no order. */
struct signal_log {
	/* Set after a slot is filled, and cleared before the slots are read, so none is missed. */
	_Atomic uint32_t has_news;
	struct logged_signal {
		_Atomic uint32_t number; /* 0 if free. Stored after the stamp; read before it. */
		uint64_t stamp;
	} slots[SIGNAL_LOG_SLOTS];
};

/* False if it is full. A signal handler may call it. */
static inline bool signal_log_add(struct signal_log *log, uint32_t number, uint64_t stamp)
{
	for (struct logged_signal *slot = log->slots; slot < log->slots + SIGNAL_LOG_SLOTS;
	     slot++) {
		uint32_t free = 0;

		if (slot->number ||
		    !atomic_compare_exchange_strong(&slot->number, &free, SLOT_BEING_FILLED))
			continue;
		slot->stamp = stamp;
		slot->number = number;
		log->has_news = true;
		return true;
	}
	return false;
}
