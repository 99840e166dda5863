/* Keeps each goroutine's or thread's gate, and decides by it which calls are recorded. */
#include "libmcount/gates.h"

#include "libmcount/choice.h"
#include "libmcount/hooks.h"

#define SETTINGS (agent.settings.gates)
#define GATE_SEARCH 16
#define NOBODY UINT64_MAX

/* A call this little further out is on the same stack. */
#define NEARBY (1U << 20)

/* The runtime never frees a g, so no slot is ever given back. */
static struct gate *gate_in_table(uint64_t g)
{
	for (uint64_t i = 0; i < GATE_SEARCH; i++) {
		struct gate_slot *slot =
			&agent_threads()->gates[((g * UINT64_C(0x9e3779b97f4a7c15) >> 32) + i) %
						GATE_SLOTS];
		uint64_t owner = slot->g;

		if (owner == g ||
		    (!owner && (atomic_compare_exchange_strong(&slot->g, &owner, g) || owner == g)))
			return &slot->gate;
	}
	return NULL;
}

/* NULL where nothing can be held back. */
static struct gate *gate_of(const struct writing *writing, uint64_t g)
{
	struct agent_thread *thread = writing->thread;

	/* A signal handler shares its thread's gate, but a child of vfork() has its own. */
	if (writing->host && !(thread && thread->pid != writing->host->pid))
		thread = writing->host;
	if (!SETTINGS.mark || agent.has_contexts)
		return NULL;
	if (g && agent.settings.scheduler == RUNTIME_GCCGO)
		return gate_in_table(g);

	struct gate *in_g = g ? pointer_to(g + (uint64_t)agent.settings.go.g_gate) : NULL;

	/* The scheduler's and the signal handler's g have a real limit there. */
	if (in_g && (in_g->mark & GATE_MARK_BIT))
		return in_g;
	return thread ? &thread->gate : NULL;
}

static bool is_met(const struct gate *gate)
{
	return gate->mark - SETTINGS.mark < GATE_STATES;
}

static enum gate_state state_of(const struct gate *gate)
{
	return is_met(gate) ? (enum gate_state)(gate->mark - SETTINGS.mark) : GATE_CLOSED;
}

static uint64_t closed_id(const struct writing *writing, uint64_t g)
{
	return agent.settings.scheduler == RUNTIME_C ? writing->key : g;
}

static void unsilence(const struct writing *writing, uint64_t g)
{
	uint64_t id = closed_id(writing, g);
	_Atomic uint64_t *slot = &agent_threads()->closed[closed_slot_of(id)];

	if (agent.settings.scheduler != RUNTIME_GC && *slot == id)
		*slot = NOBODY;
}

static void set_gate(const struct writing *writing, uint64_t g, struct gate *gate,
		     enum gate_state state, uint32_t key)
{
	/* First, or a signal's handler could find the gate open and its callees' probes silent. */
	if (state != GATE_CLOSED)
		unsilence(writing, g);
	atomic_signal_fence(memory_order_seq_cst);
	*gate = (struct gate){ key, SETTINGS.mark + state };
}

static bool is_in_opener(uint64_t return_address)
{
	for (uint32_t i = 0; i < SETTINGS.opener_count; i++)
		if (return_address > SETTINGS.openers[i].start &&
		    return_address <= SETTINGS.openers[i].end)
			return true;
	return false;
}

/* A goroutine may have been in an opener since before an attach. */
static void meet(const struct writing *writing, const struct probed_call *call, struct gate *gate)
{
	uint64_t g = call->g;

	set_gate(writing, g, gate, GATE_CLOSED, GATE_NO_KEY);
	if (!SETTINGS.takes_calls_under_way || !has_unknown_callers(goid_of(g)))
		return;
	if (SETTINGS.opener_count > MAX_OPENERS) {
		set_gate(writing, g, gate, GATE_OPEN, GATE_NO_KEY);
		return;
	}

	uint64_t address = return_address(call->registers);
	uint64_t frame = frame_pointer(call->registers);
	uint64_t top = field_of(g, agent.settings.go.g_stack_high);

	for (uint32_t count = 0; count < MAX_CALLERS && is_frame_of(g, frame); count++) {
		if (is_in_opener(address))
			set_gate(writing, g, gate, GATE_OPEN,
				 (uint32_t)(address_of_call_with_frame(frame, top) - top));
		address = *return_slot_of_frame(frame);
		frame = word_at(frame);
	}
}

static enum gate_role role_of(const struct probed_call *call)
{
	return (enum gate_role)(call->word >> SITE_ROLE_SHIFT & SITE_ROLE_MASK);
}

static bool is_opening(const struct probed_call *call)
{
	return gate_role_opens(role_of(call), record_kind(call->word) == RECORD_ENTER);
}

static bool admits_when_closed(const struct writing *writing, const struct probed_call *call,
			       struct gate *gate)
{
	uint32_t key = (uint32_t)address_of_call(call);

	/* What a call that was passed over calls is no request of its own. */
	if (gate->key != GATE_NO_KEY) {
		if (gate->key == key && record_kind(call->word) != RECORD_ENTER &&
		    role_of(call) != GATE_INSIDE)
			gate->key = GATE_NO_KEY;
		return role_of(call) == GATE_ALWAYS;
	}
	if (!is_opening(call))
		return role_of(call) == GATE_ALWAYS ||
		       (role_of(call) == GATE_OPENER && SETTINGS.takes_calls_under_way);

	enum choice choice = choose_call(writing, call);
	bool is_jump = role_of(call) == GATE_JUMP_OPENER;

	if (choice == CHOICE_TAKEN)
		set_gate(writing, call->g, gate, is_jump ? GATE_LEFT : GATE_OPEN, key);
	else if (choice == CHOICE_PASSED_OVER && !is_jump)
		gate->key = key;
	return choice == CHOICE_TAKEN;
}

/* Whether this call shows that the one which jumped away is over. */
static bool follows_jump(const struct probed_call *call, uint32_t distance)
{
	if (!distance || (SETTINGS.may_pass_over && is_opening(call)))
		return is_opening(call);
	/* gccgo's stacks are in pieces, in any order. */
	return distance < NEARBY && agent.settings.scheduler != RUNTIME_GCCGO;
}

bool gate_admits(const struct writing *writing, const struct probed_call *call)
{
	struct gate *gate = gate_of(writing, call->g);

	if (!gate && writing->thread) {
		tell_recorder(NEWS_GATES_HELD_OPEN);
		/* hold_gates_open() may not have come to it yet. */
		unsilence(writing, call->g);
	}
	if (!gate)
		return !is_opening(call) || choose_call(writing, call) == CHOICE_TAKEN;
	if (!is_met(gate))
		meet(writing, call, gate);

	uint32_t distance = (uint32_t)address_of_call(call) - gate->key;

	if (state_of(gate) == GATE_LEFT && follows_jump(call, distance))
		set_gate(writing, call->g, gate, GATE_CLOSED, GATE_NO_KEY);
	if (state_of(gate) == GATE_CLOSED)
		return admits_when_closed(writing, call, gate);
	if (!distance && record_kind(call->word) == RECORD_EXIT)
		set_gate(writing, call->g, gate, GATE_CLOSED, GATE_NO_KEY);
	else if (!distance && (call->word & SITE_LEAVES))
		set_gate(writing, call->g, gate, GATE_LEFT, gate->key);
	return true;
}

static void silence_probes(const struct writing *writing, uint64_t g)
{
	uint64_t id = closed_id(writing, g);
	_Atomic uint64_t *slot = &agent_threads()->closed[closed_slot_of(id)];

	/* gccgo's threads without a g would all go by the same id. */
	if (agent.settings.scheduler == RUNTIME_GC || !id || *slot == id)
		return;
	/* Stores first and checks second; hold_gates_open() does the reverse. */
	*slot = id;
	if (agent.has_contexts)
		*slot = NOBODY;
}

void gate_direct_probes(const struct writing *writing, uint64_t g)
{
	struct agent_thread *thread = writing->thread;
	const struct gate *gate = gate_of(writing, g);
	enum gate_state state = gate ? state_of(gate) : GATE_OPEN;

	if (state == GATE_CLOSED && !writing->host)
		silence_probes(writing, g);
	if (!stream_is_of(thread, goid_of(g)))
		return;
	thread->gate_key = gate ? gate->key : GATE_NO_KEY;
	thread->goid = goid_of(g) | (state == GATE_OPEN ? 0 : GOID_OFF_PATH);
}

bool gate_is_closed(const struct writing *writing, uint64_t g)
{
	const struct gate *gate = gate_of(writing, g);

	return gate && state_of(gate) == GATE_CLOSED;
}

static void close_gate(const struct writing *writing, uint64_t g, struct gate *gate)
{
	set_gate(writing, g, gate, GATE_CLOSED, GATE_NO_KEY);
	if (writing->thread)
		writing->thread->goid |= GOID_OFF_PATH;
}

bool gate_unwind(const struct writing *writing, uint64_t g, uint64_t low, uint64_t high)
{
	struct gate *gate = gate_of(writing, g);

	if (!gate || !is_met(gate) || gate->key == GATE_NO_KEY)
		return false;

	/* A key is only the low half of an address. */
	uint32_t below = (uint32_t)high - gate->key;

	if (!below || below > MIN(high - low, INT32_MAX))
		return false;
	close_gate(writing, g, gate);
	return true;
}

void gate_begin(const struct writing *writing, uint64_t g, bool starts_behind_open_gate)
{
	struct gate *gate = gate_of(writing, g);
	bool is_followed = SETTINGS.follows && starts_behind_open_gate;

	if (gate)
		set_gate(writing, g, gate, is_followed ? GATE_OPEN : GATE_CLOSED, GATE_NO_KEY);
}

void gate_end(const struct writing *writing, uint64_t g)
{
	struct gate *gate = gate_of(writing, g);

	if (gate)
		close_gate(writing, g, gate);
}

struct gate gate_for_child(const struct writing *writing)
{
	const struct gate *gate = gate_of(writing, current_g());

	if (!gate)
		return (struct gate){ 0 };
	return SETTINGS.follows && state_of(gate) != GATE_CLOSED
		       ? (struct gate){ GATE_NO_KEY, SETTINGS.mark + GATE_OPEN }
		       : *gate;
}

void hold_gates_open(void)
{
	if (!SETTINGS.mark || agent.has_contexts)
		return;
	agent.has_contexts = true;
	for (size_t i = 0; i < COUNT_OF(agent_threads()->closed); i++)
		agent_threads()->closed[i] = NOBODY;
}
