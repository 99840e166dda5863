/* Reads every g, and then the stack and the channel of each that has changed. */
#include "utils/recording/install/census.h"

#include "utils/base/clock.h"
#include "utils/program/go/frames.h"
#include "utils/program/go/runtime_names.h"
#include "utils/protocol/go_status.h"
#include "utils/recording/plan/hooks.h"
#include "utils/recording/process/gather.h"

/* So many can all be read within a few milliseconds. */
#define FEW_GOROUTINES 2000

/* A longer list is taken for damage. */
#define MOST_GOROUTINES (1 << 26)

struct look {
	struct census *census;
	const struct freeze *freeze; /* NULL while the process runs */
	bool only_compares;
	piece_list stacks, channels;
	VECTOR(struct stack_start) starts; /* of those stacks, in order */
	size_t stacks_taken;
};

static uint64_t number_in(struct bytes bytes, int32_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset != GO_ABSENT && (size_t)offset + size <= bytes.size)
		memcpy(&number, bytes.data + offset, size);
	return number;
}

static uint64_t word_of(const struct census *census, uint64_t address, int32_t offset)
{
	uint64_t word = 0;

	if (offset != GO_ABSENT)
		tracee_read_some(census->stacks.tracee, address + (uint64_t)offset, &word,
				 sizeof(word));
	return word;
}

/* As much of a g as holds the fields that are read. */
static uint32_t size_of_g(const struct go_layout *layout)
{
	const int32_t offsets[] = { layout->g_goid,	  layout->g_parent_goid,
				    layout->g_go_pc,	  layout->g_start_pc,
				    layout->g_m,	  layout->g_waiting,
				    layout->g_sched_pc,	  layout->g_sched_sp,
				    layout->g_syscall_pc, layout->g_syscall_sp,
				    layout->g_stack_low,  layout->g_stack_high,
				    layout->g_status,	  layout->g_wait_reason,
				    layout->g_runs,	  layout->g_sched_link };
	int32_t last = 0;

	for (size_t i = 0; i < COUNT_OF(offsets); i++)
		last = MAX(last, offsets[i]);
	return MIN((uint32_t)last + (uint32_t)sizeof(uint64_t), MAX_PIECE_SIZE);
}

static struct g_fields fields_of(const struct go_layout *layout, struct bytes g)
{
	bool has_called_out = number_in(g, layout->g_syscall_sp, 8);

	return (struct g_fields){
		.goid = number_in(g, layout->g_goid, 8),
		.parent_goid = number_in(g, layout->g_parent_goid, 8),
		.go_pc = number_in(g, layout->g_go_pc, 8),
		.start_pc = number_in(g, layout->g_start_pc, 8),
		.m = number_in(g, layout->g_m, 8),
		.sudog = number_in(g, layout->g_waiting, 8),
		.pc = number_in(g, has_called_out ? layout->g_syscall_pc : layout->g_sched_pc, 8),
		.sp = number_in(g, has_called_out ? layout->g_syscall_sp : layout->g_sched_sp, 8),
		.link = number_in(g, layout->g_sched_link, 8),
		.stack_low = number_in(g, layout->g_stack_low, 8),
		.stack_high = number_in(g, layout->g_stack_high, 8),
		.status = (uint32_t)number_in(g, layout->g_status, 4) & ~STATUS_BEING_SCANNED,
		.wait_reason = (uint16_t)number_in(g, layout->g_wait_reason, 1),
		.runs = (uint16_t)number_in(g, layout->g_runs, 1),
	};
}

/* A thread that is not found, as in another pid namespace, is taken to be in the kernel. */
static bool computes_in_c(const struct look *look, const struct g_fields *g)
{
	uint64_t tid = word_of(look->census, g->m, look->census->go->layout.m_thread_id);

	vector_for_each(point, &look->freeze->points)
		if (!point->slot && (uint64_t)look->freeze->threads.items[point->thread].tid == tid)
			return !point->is_in_system_call;
	return false;
}

static enum resident_state state_of_call_out(const struct look *look, const struct g_fields *g)
{
	const struct loaded_module *module = look->census->stacks.module;
	const struct code_function *caller =
		g->pc ? binary_function_at(module->file->binary, g->pc - module->bias) : NULL;
	enum go_call_out kind = caller ? go_call_out_from(caller->symbol) : GO_CALLS_KERNEL;

	if (kind == GO_RETURNS_TO_C)
		return RESIDENT_ABSENT;
	return kind == GO_CALLS_C && look->freeze && computes_in_c(look, g) ? RESIDENT_RUNNING
									    : RESIDENT_IN_SYSCALL;
}

static enum resident_state state_of(const struct look *look, const struct g_fields *g)
{
	switch (g->goid ? g->status : STATUS_DEAD) {
	case STATUS_RUNNING:
	case STATUS_COPYING_STACK:
		return RESIDENT_RUNNING;
	case STATUS_RUNNABLE:
	case STATUS_PREEMPTED:
		return RESIDENT_RUNNABLE;
	case STATUS_SYSCALL:
		return state_of_call_out(look, g);
	case STATUS_WAITING:
	case STATUS_LEAKED:
		return RESIDENT_WAITING;
	default:
		return RESIDENT_ABSENT;
	}
}

static bool is_on_stack(const struct g_fields *g, uint64_t sp)
{
	return sp >= g->stack_low && sp < g->stack_high;
}

/* A running goroutine has saved its place only if its thread is on another stack. */
static struct stack_start start_of(const struct look *look, const struct g_fields *g)
{
	const struct go_layout *layout = &look->census->go->layout;

	if (g->status == STATUS_RUNNING && look->freeze) {
		vector_for_each(point, &look->freeze->points)
			if (is_on_stack(g, point->sp) && !point->slot)
				return (struct stack_start){ point->pc, point->sp, g->stack_high,
							     true, point->link };

		uint64_t sp = word_of(look->census, g->m, layout->m_vdso_sp);

		if (is_on_stack(g, sp))
			return (struct stack_start){ word_of(look->census, g->m, layout->m_vdso_pc),
						     sp, g->stack_high, false, 0 };
		vector_for_each(point, &look->freeze->points)
			if (is_on_stack(g, point->sp) && !g->sp)
				return (struct stack_start){ point->pc, point->sp, g->stack_high,
							     true, point->link };
	}
	return (struct stack_start){ g->pc, g->sp, g->stack_high, g->pc == g->start_pc, g->link };
}

static void take_g(void *context, uint32_t index, struct bytes bytes)
{
	struct look *look = context;
	const struct go_layout *layout = &look->census->go->layout;
	struct resident *resident = &look->census->residents.items[index];
	struct g_fields g = fields_of(layout, bytes);

	resident->has_moved =
		g.status == STATUS_RUNNING || memcmp(&g, &resident->g, sizeof(g)) != 0;
	if (look->only_compares)
		return;
	resident->g = g;
	resident->state = state_of(look, &g);
	if (!resident->has_moved && layout->g_runs != GO_ABSENT)
		return;
	resident->stack = (struct goroutine_stack){ 0 };
	resident->channel = 0;
	if (resident->state == RESIDENT_ABSENT)
		return;

	struct stack_start start = start_of(look, &g);

	if (g.sudog && resident->state == RESIDENT_WAITING)
		vector_push(&look->channels,
			    (struct piece){ g.sudog + (uint64_t)layout->sudog_channel,
					    sizeof(uint64_t), index });
	if (!is_on_stack(&g, start.sp))
		return;
	vector_push(&look->starts, start);
	vector_push(&look->stacks,
		    (struct piece){ start.sp, (uint32_t)MIN(start.high - start.sp, STACK_WINDOW),
				    index });
}

static void take_stack(void *context, uint32_t index, struct bytes bytes)
{
	struct look *look = context;

	look->census->residents.items[index].stack =
		stack_walk(&look->census->stacks, look->starts.items[look->stacks_taken++], bytes);
}

static void take_channel(void *context, uint32_t index, struct bytes bytes)
{
	((struct look *)context)->census->residents.items[index].channel = number_in(bytes, 0, 8);
}

static void read_residents(struct look look)
{
	const struct census *census = look.census;
	uint32_t size = size_of_g(&census->go->layout);
	piece_list all = { 0 };

	vector_reserve(&all, census->residents.count);
	for (uint32_t i = 0; i < census->residents.count; i++)
		vector_push(&all, (struct piece){ census->residents.items[i].address, size, i });
	tracee_gather(census->stacks.tracee, &all, take_g, &look);
	tracee_gather(census->stacks.tracee, &look.stacks, take_stack, &look);
	tracee_gather(census->stacks.tracee, &look.channels, take_channel, &look);
	vector_free(&all);
	vector_free(&look.stacks);
	vector_free(&look.channels);
	vector_free(&look.starts);
}

/* The runtime only ever adds to its list, and stores a new array before its length. */
static bool list_new_residents(struct census *census)
{
	uint64_t bias = census->stacks.module->bias;
	uint64_t count = word_of(census, bias + census->go->goroutine_count, 0);
	uint64_t array = word_of(census, bias + census->go->all_goroutines, 0);
	uint64_t addresses[1024];

	while (count <= MOST_GOROUTINES && census->residents.count < count) {
		size_t known = census->residents.count;
		size_t more = MIN(count - known, COUNT_OF(addresses));
		size_t size = more * sizeof(addresses[0]);

		if (tracee_read_some(census->stacks.tracee, array + known * sizeof(addresses[0]),
				     addresses, size) != size)
			return false;
		for (size_t i = 0; i < more; i++)
			vector_push(&census->residents,
				    (struct resident){ .address = addresses[i] });
	}
	return count <= MOST_GOROUTINES;
}

void census_prepare(struct census *census, const struct tracee *tracee, const struct image *image)
{
	*census = (struct census){ .stacks.tracee = tracee };
	vector_for_each(module, &image->modules)
		if (!census->stacks.module && file_holds_go_runtime(module->file))
			census->stacks.module = module;
	if (!census->stacks.module || !image->go || !image->go->all_goroutines)
		return;
	census->go = image->go;
	/* The first search makes a table, which is not to be done in the pause. */
	binary_function_at(census->stacks.module->file->binary, census->go->all_goroutines);
	if (list_new_residents(census) && census->residents.count > FEW_GOROUTINES)
		read_residents((struct look){ .census = census });
	else
		census->residents.count = 0;
}

bool census_is_settled(const struct census *census, const struct freeze *freeze)
{
	const struct loaded_module *module = census->stacks.module;

	vector_for_each(point, &freeze->points)
		if (census->go &&
		    go_frame_at(module->file->binary, point->pc - module->bias).role ==
			    GO_FRAME_CHANGES_STATE)
			return false;
	return true;
}

bool census_take(struct census *census, const struct freeze *freeze)
{
	bool is_listed = census->go && list_new_residents(census);

	if (is_listed)
		read_residents((struct look){ .census = census, .freeze = freeze });
	else
		census->residents.count = 0;
	census->time = monotonic_time();
	return is_listed;
}

void census_look_again(struct census *census)
{
	read_residents((struct look){ .census = census, .only_compares = true });
}

void census_free(struct census *census)
{
	vector_free(&census->residents);
	stack_table_free(&census->stacks);
}
