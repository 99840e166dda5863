/*
 * Tells functions from the parts that a compiler or optimiser split off them, which in a stripped
 * file look alike. Regions that jump into each other form a group. A group with one function is
 * that function's code; one with several is tangled, and is left alone.
 */
#include "machine/elf.h"
#include "utils/recording/patch/code_map.h"

static uint64_t start_of(const struct code_map *map, uint32_t region)
{
	return map->functions[region].address;
}

static uint64_t end_of(const struct code_map *map, uint32_t region)
{
	return map->functions[region].address + map->functions[region].size;
}

static bool has_flag(const struct code_map *map, uint32_t region, enum region_flag flag)
{
	return map->regions[region].flags & flag;
}

static bool cannot_be_called(const struct code_map *map, uint32_t region)
{
	return (map->functions[region].flags & CODE_COLD_PART) ||
	       (!bitmap_get(&map->called, start_of(map, region)) &&
		binary_frame_state(map->binary, start_of(map, region)) == FRAME_IN_USE);
}

/* A compiler writes a part right after its function, but into another section. */
static bool is_laid_out_as_part(const struct code_map *map, uint32_t region, uint32_t owner)
{
	return !has_flag(map, region, REGION_IS_CALLED) && region != owner + 1 &&
	       binary_unwind_follows(map->binary, start_of(map, owner), start_of(map, region));
}

bool code_map_looks_like_part(const struct code_map *map, uint32_t region, uint32_t owner)
{
	return is_laid_out_as_part(map, region, owner) || cannot_be_called(map, region);
}

/* True if the edge into the start of a region, which nothing calls, cannot be a tail call. */
static bool shows_part(const struct code_map *map, const struct edge *edge)
{
	if (edge->kind == EDGE_TABLE)
		return true;
	/* A function may be called by its address, and clang's tail calls may be branches. */
	if (bitmap_get(&map->labels, edge->target))
		return edge->kind == EDGE_BRANCH && is_laid_out_as_part(map, edge->to, edge->from);
	if (edge->kind == EDGE_BRANCH || has_flag(map, edge->from, REGION_USES_RED_ZONE) ||
	    binary_jump_takes_frame(map->binary, edge->source, edge->target))
		return true;
	/* Its place is a weaker hint, and a part belongs to one function. */
	return !has_flag(map, edge->to, REGION_IS_SHARED) &&
	       ((PARTS_MAY_FOLLOW_AT_ONCE && edge->target == end_of(map, edge->from)) ||
		is_laid_out_as_part(map, edge->to, edge->from));
}

static bool is_surely_function(const struct code_map *map, uint32_t region)
{
	return !has_flag(map, region, REGION_IS_PART) &&
	       (has_flag(map, region, REGION_IS_CALLED) ||
		bitmap_get(&map->labels, start_of(map, region)));
}

static void find_shared(struct code_map *map, const edge_list *edges)
{
	uint32_t *jumpers = xcalloc(map->count, sizeof(*jumpers)); /* 1 + the last of each */

	vector_for_each(edge, edges) {
		if (edge->kind != EDGE_JUMP || edge->from == NONE ||
		    edge->target != start_of(map, edge->to) ||
		    !has_flag(map, edge->from, REGION_IS_CALLED))
			continue;
		if (jumpers[edge->to] && jumpers[edge->to] != edge->from + 1)
			map->regions[edge->to].flags |= REGION_IS_SHARED;
		jumpers[edge->to] = edge->from + 1;
	}
	free(jumpers);
}

static void find_parts(struct code_map *map, const edge_list *edges)
{
	for (uint32_t i = 0; i < map->count; i++)
		if (cannot_be_called(map, i))
			map->regions[i].flags |= REGION_IS_PART;
	vector_for_each(edge, edges)
		if (edge->from != NONE && edge->target == start_of(map, edge->to) &&
		    !has_flag(map, edge->to, REGION_IS_CALLED | REGION_IS_PART) &&
		    shows_part(map, edge))
			map->regions[edge->to].flags |= REGION_IS_PART;
	vector_for_each(edge, edges) {
		if (edge->from == NONE || edge->target == start_of(map, edge->to))
			continue;

		bool from_function = is_surely_function(map, edge->from);

		if (from_function != is_surely_function(map, edge->to))
			map->regions[from_function ? edge->to : edge->from].flags |= REGION_IS_PART;
	}
}

static uint32_t group_of(uint32_t *groups, uint32_t region)
{
	while (groups[region] != region)
		region = groups[region] = groups[groups[region]];
	return region;
}

/* A function leads its group, so that a second one is noticed when it joins. */
static void join(struct code_map *map, uint32_t *groups, uint32_t one, uint32_t other)
{
	uint32_t leader = group_of(groups, one), joiner = group_of(groups, other);

	if (leader == joiner)
		return;
	if (has_flag(map, leader, REGION_IS_PART)) {
		joiner = leader;
		leader = group_of(groups, other);
	}
	if (!has_flag(map, joiner, REGION_IS_PART))
		map->regions[leader].flags |= REGION_IS_TANGLED;
	map->regions[leader].flags |=
		map->regions[joiner].flags & (REGION_IS_TANGLED | REGION_IS_READ);
	groups[joiner] = leader;
}

static bool is_tail_call(const struct code_map *map, const struct edge *edge)
{
	return edge->target == start_of(map, edge->to) && !has_flag(map, edge->to, REGION_IS_PART);
}

/* Symbols may overlap, and assembly may call the middle of a function. */
static void find_other_entries(struct code_map *map)
{
	uint32_t widest = 0;

	for (uint32_t i = 0; i < map->count; i++) {
		uint64_t first = start_of(map, i) + !has_flag(map, i, REGION_IS_PART);

		if (bitmap_any(&map->called, first, end_of(map, i)))
			map->regions[i].flags |= REGION_IS_TANGLED;
		if (i && start_of(map, i) < end_of(map, widest)) {
			map->regions[i].flags |= REGION_IS_TANGLED;
			map->regions[widest].flags |= REGION_IS_TANGLED;
			bitmap_set(&map->reached, start_of(map, i));
		}
		if (end_of(map, i) > end_of(map, widest))
			widest = i;
	}
}

/* What a caller relies on, it relies on in the tail calls of its callee too. */
static void spread_fragility(struct code_map *map, const edge_list *edges)
{
	for (bool has_spread = true; has_spread;) {
		has_spread = false;
		vector_for_each(edge, edges) {
			if (edge->from == NONE || !has_flag(map, edge->from, REGION_IS_FRAGILE) ||
			    has_flag(map, edge->to, REGION_IS_FRAGILE))
				continue;
			map->regions[edge->to].flags |= REGION_IS_FRAGILE;
			has_spread = true;
		}
	}
}

void code_map_assign_parts(struct code_map *map, const edge_list *edges)
{
	uint32_t *groups = xcalloc(map->count, sizeof(*groups));

	find_shared(map, edges);
	find_parts(map, edges);
	find_other_entries(map);
	spread_fragility(map, edges);
	for (uint32_t i = 0; i < map->count; i++) {
		groups[i] = i;
		map->regions[i].next_part = NONE;
	}
	vector_for_each(edge, edges) {
		if (is_tail_call(map, edge))
			continue;
		if (edge->from == NONE)
			map->regions[group_of(groups, edge->to)].flags |= REGION_IS_TANGLED;
		else
			join(map, groups, edge->from, edge->to);
	}
	for (uint32_t i = (uint32_t)map->count; i--;) {
		struct region *leader = &map->regions[group_of(groups, i)];

		if (leader->flags & REGION_IS_TANGLED) {
			map->regions[i].flags |= REGION_IS_TANGLED;
		} else if (leader != &map->regions[i]) {
			map->regions[i].next_part = leader->next_part;
			leader->next_part = i;
		}
	}
	vector_for_each(edge, edges)
		if (has_flag(map, edge->to, REGION_IS_TANGLED))
			bitmap_set(&map->reached, edge->target);
	free(groups);
}
