/* Decodes a whole module once, and notes every address that its code and data refer to. */
#include "utils/recording/patch/code_map.h"

#include "utils/base/sorted.h"
#include "utils/recording/patch/body.h"
#include "utils/recording/patch/thunks.h"

/* A datum that a region with an indirect jump names, and so perhaps its table. */
struct possible_table {
	uint64_t address;
	uint32_t region;
};

struct scan {
	struct code_map *map;
	struct decoder *decoder;
	bool is_relocated;
	edge_list edges;
	VECTOR(struct possible_table) tables;
	address_list callees;	/* of the region that is being scanned */
	address_list addresses; /* scratch */
};

/* Of one region, or of the code between two. */
struct sweep {
	uint32_t region;
	uint64_t start, end;
	unsigned red_zone_depth;
	bool jumps_indirectly;
	struct address_tracker tracker;
};

uint32_t code_map_region_at(const struct code_map *map, uint64_t address)
{
	size_t index =
		last_at_or_below(map->functions, map->count, sizeof(*map->functions), address);

	return index < map->count &&
			       address - map->functions[index].address < map->functions[index].size
		       ? (uint32_t)index
		       : NONE;
}

static void flag_region_at(struct code_map *map, uint64_t address, enum region_flag flag)
{
	uint32_t region = code_map_region_at(map, address);

	if (region != NONE)
		map->regions[region].flags |= flag;
}

static void add_edge(struct scan *scan, struct edge edge)
{
	edge.to = code_map_region_at(scan->map, edge.target);
	if (edge.to == NONE)
		bitmap_set(&scan->map->reached, edge.target);
	else if (edge.to != edge.from)
		vector_push(&scan->edges, edge);
}

static void note_address(struct scan *scan, const struct sweep *sweep, uint64_t address)
{
	if (!bitmap_covers(&scan->map->named, address))
		return;
	bitmap_set(&scan->map->labels, address);
	bitmap_set(&scan->map->named, address);
	if (sweep->region != NONE)
		vector_push(&scan->tables, (struct possible_table){ address, sweep->region });
}

static void note_branch(struct scan *scan, struct sweep *sweep, struct shape shape,
			uint64_t address, uint64_t target)
{
	if (shape.operation == OP_CALL) {
		bitmap_set(&scan->map->called, target);
		vector_push(&scan->callees, target);
		/* A retpoline in line. */
		sweep->jumps_indirectly |= target > sweep->start && target < sweep->end;
		if (code_has_own_convention(scan->map->binary, scan->decoder, address + shape.size,
					    sweep->end))
			flag_region_at(scan->map, target, REGION_IS_FRAGILE);
	} else if ((target < sweep->start || target >= sweep->end) &&
		   !is_linkers_detour(scan->map->binary, address, target)) {
		sweep->jumps_indirectly |= shape.operation == OP_JUMP &&
					   thunk_at(scan->map->binary, target).kind == THUNK_JUMP;
		add_edge(scan, (struct edge){ .target = target,
					      .source = address,
					      .from = sweep->region,
					      .kind = shape.operation == OP_JUMP ? EDGE_JUMP
										 : EDGE_BRANCH });
	}
}

static void note_instruction(struct scan *scan, struct sweep *sweep, struct shape shape,
			     const uint8_t *bytes, uint64_t address)
{
	struct named_address named = track_address(&sweep->tracker, shape, bytes, address);

	if (shape.flags & HAS_TARGET) {
		note_branch(scan, sweep, shape, address, shape_target(shape, bytes, address));
		return;
	}
	if (shape.flags & PC_RELATIVE) {
		uint64_t target = shape_target(shape, bytes, address);

		/* Code of the large model finds itself by an instruction's own address. */
		if (target != address)
			note_address(scan, sweep, target);
		if (!(shape.flags & ONLY_ADDRESS) && bitmap_covers(&scan->map->labels, target))
			flag_region_at(scan->map, target, REGION_IS_READ);
	}
	if (named.address)
		note_address(scan, sweep, named.address);
	if (named.is_read)
		flag_region_at(scan->map, named.address, REGION_IS_READ);
	if (shape.flags & ON_STACK)
		sweep->red_zone_depth =
			MAX(sweep->red_zone_depth, shape_red_zone_depth(shape, bytes));
	sweep->jumps_indirectly |= shape.operation == OP_INDIRECT_JUMP;
}

static void sweep_code(struct scan *scan, struct sweep sweep)
{
	size_t available = 0, earlier_tables = scan->tables.count;
	const uint8_t *bytes = binary_bytes(scan->map->binary, sweep.start, &available);
	struct shape shape;

	available = MIN(available, sweep.end - sweep.start);
	scan->callees.count = 0;
	sweep.tracker.is_relocated = scan->is_relocated;
	for (size_t at = 0; at < available; at += shape.size) {
		if (decode_shape(scan->decoder, bytes + at, available - at, &shape))
			note_instruction(scan, &sweep, shape, bytes + at, sweep.start + at);
		else
			shape.size = 1; /* data, after which there may be code again */
	}
	if (sweep.region == NONE)
		return;
	if (!sweep.jumps_indirectly)
		scan->tables.count = earlier_tables;
	if (sweep.red_zone_depth)
		scan->map->regions[sweep.region].flags |= REGION_USES_RED_ZONE;
	/* The first word is the return address of the call, which probes leave there. */
	if (sweep.red_zone_depth > sizeof(uint64_t))
		vector_for_each(callee, &scan->callees)
			flag_region_at(scan->map, *callee, REGION_IS_FRAGILE);
}

static void scan_region(struct scan *scan, uint32_t region)
{
	const struct code_function *function = &scan->map->functions[region];

	sweep_code(scan, (struct sweep){ .region = region,
					 .start = function->address,
					 .end = function->address + function->size });
	scan->addresses.count = 0;
	binary_landing_sites(scan->map->binary, function, &scan->addresses);
	vector_for_each(pad, &scan->addresses) {
		bitmap_set(&scan->map->reached, *pad);
		if (*pad - function->address >= function->size)
			add_edge(scan, (struct edge){ .target = *pad,
						      .from = region,
						      .kind = EDGE_TABLE });
	}
}

/* Assembly and start-up code may have neither a symbol nor unwind data. */
static void scan_between_regions(struct scan *scan, struct address_range range)
{
	const struct code_map *map = scan->map;
	size_t next =
		last_at_or_below(map->functions, map->count, sizeof(*map->functions), range.start);

	for (next = next < map->count ? next : 0; range.start < range.end; next++) {
		const struct code_function *function =
			next < map->count ? &map->functions[next] : NULL;
		uint64_t end = function ? MIN(function->address, range.end) : range.end;

		if (range.start < end)
			sweep_code(
				scan,
				(struct sweep){ .region = NONE, .start = range.start, .end = end });
		range.start = function ? MAX(range.start, function->address + function->size) : end;
	}
}

/* Entries of 8 bytes are addresses, and those of 4 count from the table. False past its end. */
static bool read_entry(const struct code_map *map, uint64_t table, size_t size, uint64_t entry,
		       uint64_t *target)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(map->binary, entry, &available);
	int32_t offset = 0;

	if (available < size || (entry != table && bitmap_get(&map->named, entry)))
		return false;
	memcpy(&offset, bytes, sizeof(offset));
	*target = table + (uint64_t)(int64_t)offset;
	return (size == sizeof(offset) || binary_pointer(map->binary, entry, target)) &&
	       bitmap_covers(&map->reached, *target);
}

static bool starts_region(const struct code_map *map, uint64_t address)
{
	uint32_t region = code_map_region_at(map, address);

	return region != NONE && map->functions[region].address == address;
}

/* A computed goto's label may start a cold part that nothing else shows to be one. */
static void doubt_labelled_parts(struct scan *scan)
{
	struct code_map *map = scan->map;

	vector_for_each(label, &scan->tables) {
		uint32_t region = code_map_region_at(map, label->address);

		if (starts_region(map, label->address) &&
		    !(map->regions[region].flags & REGION_IS_PART) &&
		    code_map_looks_like_part(map, region, label->region))
			map->regions[region].flags |= REGION_IS_TANGLED;
	}
}

/* A table says nothing of its length. It is taken to end with its last entry that suits a case. */
static void scan_table(struct scan *scan, struct possible_table table, size_t entry_size)
{
	struct code_map *map = scan->map;
	const struct code_function *function = &map->functions[table.region];
	uint64_t target = 0;
	size_t cases = 0;
	bool holds_functions = false;

	scan->addresses.count = 0;
	for (uint64_t entry = table.address;
	     read_entry(map, table.address, entry_size, entry, &target); entry += entry_size) {
		bool is_own = target - function->address < function->size;
		uint32_t region = is_own ? table.region : code_map_region_at(map, target);

		/* A case that cannot happen may lead just past the end of a function or part. */
		if (region == NONE || target == function->address + function->size)
			continue;
		vector_push(&scan->addresses, target);
		holds_functions |= entry_size == sizeof(uint64_t) &&
				   target == map->functions[region].address &&
				   (map->regions[region].flags & REGION_IS_CALLED);
		if (is_own ? target != function->address
			   : code_map_looks_like_part(map, region, table.region))
			cases = scan->addresses.count;
		else if (target != map->functions[region].address &&
			 !(map->regions[table.region].flags & REGION_IS_CALLED))
			bitmap_set(&map->reached,
				   target); /* perhaps from a part, into its function */
	}
	for (size_t i = 0; i < cases; i++) {
		target = scan->addresses.items[i];
		bitmap_set(&map->reached, target);
		/* In a table of functions, one that merely lies like a part is none. */
		if (target - function->address >= function->size &&
		    !(holds_functions && starts_region(map, target)))
			add_edge(scan, (struct edge){ .target = target,
						      .from = table.region,
						      .kind = EDGE_TABLE });
	}
}

static void scan_module(struct scan *scan, const address_ranges *ranges, struct address_range code)
{
	struct code_map *map = scan->map;

	if (binary_info(map->binary)->relocates_code)
		binary_relocated_words(map->binary, code, &scan->addresses);
	vector_for_each(address, &scan->addresses)
		bitmap_set(&map->relocated, *address);
	scan->addresses.count = 0;
	binary_held_addresses(map->binary, code, &scan->addresses);
	vector_for_each(address, &scan->addresses)
		bitmap_set(&map->labels, *address);
	scan->addresses.count = 0;
	binary_exported_addresses(map->binary, code, &scan->addresses);
	vector_for_each(address, &scan->addresses)
		bitmap_set(&map->called, *address);
	for (uint32_t i = 0; i < map->count; i++)
		scan_region(scan, i);
	vector_for_each(range, ranges)
		scan_between_regions(scan, *range);
	for (uint32_t i = 0; i < map->count; i++)
		if (!(map->functions[i].flags & (CODE_UNNAMED | CODE_COLD_PART)) ||
		    bitmap_get(&map->called, map->functions[i].address) ||
		    thunk_at(map->binary, map->functions[i].address).kind)
			map->regions[i].flags |= REGION_IS_CALLED;
	vector_for_each(table, &scan->tables) {
		scan_table(scan, *table, sizeof(int32_t));
		scan_table(scan, *table, sizeof(uint64_t));
	}
	code_map_assign_parts(map, &scan->edges);
	doubt_labelled_parts(scan);
}

struct code_map *code_map_create(struct binary *binary, struct decoder *decoder)
{
	const struct binary_info *info = binary_info(binary);
	struct code_map *map = xcalloc(1, sizeof(*map));
	struct scan scan = { .map = map,
			     .decoder = decoder,
			     .is_relocated = info->position_independent };
	address_ranges ranges = { 0 };

	binary_code_ranges(binary, &ranges);

	/* With room for the padding and the label that follow the last function. */
	struct address_range code = { ranges.count ? ranges.items[0].start : 0,
				      ranges.count ? vector_last(&ranges)->end + 16 : 0 };

	map->binary = binary;
	map->functions = binary_functions(binary, &map->count);
	map->regions = xcalloc(map->count, sizeof(*map->regions));
	map->called = bitmap_create(code.start, code.end);
	map->labels = bitmap_create(code.start, code.end);
	map->reached = bitmap_create(code.start, code.end);
	map->relocated = bitmap_create(code.start, info->relocates_code ? code.end : 0);
	map->named = bitmap_create(info->start + 1, info->end);
	scan_module(&scan, &ranges, code);
	vector_free(&ranges);
	vector_free(&scan.edges);
	vector_free(&scan.tables);
	vector_free(&scan.callees);
	vector_free(&scan.addresses);
	return map;
}

void code_map_free(struct code_map *map)
{
	if (!map)
		return;
	bitmap_free(&map->called);
	bitmap_free(&map->labels);
	bitmap_free(&map->reached);
	bitmap_free(&map->relocated);
	bitmap_free(&map->named);
	free(map->regions);
	free(map);
}
