/* Sorts the links between tasks, so that each task can go through its own in order. */
#include "utils/trace/read/links.h"

static int compare_sources(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->time, b->time);
}

static int compare_targets(const void *left, const void *right)
{
	const struct branch *a = *(const struct branch *const *)left;
	const struct branch *b = *(const struct branch *const *)right;

	return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->begin, b->begin);
}

/* Without `tasks` there are none. */
void links_gather(struct links *links, struct task_table *tasks, const branch_list *branches)
{
	*links = (struct links){ 0 };
	for (uint32_t id = 1; tasks && id <= tasks->count; id++) {
		const struct task_info *info = &tasks_get(tasks, id)->task.info;

		if (info->is_from_timer && info->parent)
			vector_push(&links->by_source,
				    (struct link){ { info->parent, id, .time = info->timer_set },
						   .is_timer = true });
	}
	for (size_t i = 0; tasks && i < branches->count; i++)
		vector_push(&links->by_source, (struct link){ .branch = branches->items[i] });
	vector_sort(&links->by_source, compare_sources);

	size_t count = links->by_source.count;

	vector_push(&links->by_source, (struct link){ 0 });
	for (size_t i = 0; i < count; i++)
		vector_push(&links->by_target, &links->by_source.items[i]);
	vector_sort(&links->by_target, compare_targets);
	vector_push(&links->by_target, vector_last(&links->by_source));
	while (count--) {
		map_put_pointer(&links->first_from, links->by_source.items[count].branch.from,
				&links->by_source.items[count]);
		map_put_pointer(&links->first_to, links->by_target.items[count]->branch.to,
				(void *)&links->by_target.items[count]);
	}
}

void links_free(struct links *links)
{
	vector_free(&links->by_source);
	vector_free(&links->by_target);
	map_free(&links->first_from);
	map_free(&links->first_to);
}

struct link *links_first_from(const struct links *links, uint32_t task)
{
	struct link *first = map_get_pointer(&links->first_from, task);

	return first ? first : vector_last(&links->by_source);
}

struct link **links_first_to(const struct links *links, uint32_t task)
{
	struct link **first = (struct link **)map_get_pointer(&links->first_to, task);

	return first ? first : vector_last(&links->by_target);
}
