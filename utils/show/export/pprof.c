/* pprof's gzipped profile: a sample for each call stack. */
#define ZLIB_CONST
#include <zlib.h>

#include "utils/base/text_set.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/export/export.h"
#include "utils/show/export/protobuf.h"
#include "utils/show/export/stacks.h"
#include "utils/show/export/wall_clock.h"

/* Field numbers of profile.proto, each after the name of its message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
	FUNCTION_START_LINE = 5,
};

enum {
	ONLY_MAPPING = 1,
	GZIP_WINDOW = MAX_WBITS + 16,
	GZIP_MEMORY_LEVEL = 8,
	PENDING_LIMIT = 64 << 10,
};

enum sample_type {
	CALLS,
	RUNNING,
	WAITING,
	RUNNABLE,
	WALL,
	ALLOCATED,
	OBJECTS,
	SAMPLE_TYPES
};

/* The last two are named as in Go's heap profiles. */
static const struct {
	const char *name, *unit;
} sample_types[SAMPLE_TYPES] = {
	{ "calls", "count" },	       { "running", "nanoseconds" }, { "waiting", "nanoseconds" },
	{ "runnable", "nanoseconds" }, { "wall", "nanoseconds" },    { "alloc_space", "bytes" },
	{ "alloc_objects", "count" },
};

struct pprof {
	struct view *view;
	VECTOR(enum sample_type) types; /* those that the trace has */
	struct text_set strings;
	bool *is_described; /* by function */
	struct buffer pending;
	z_stream gzip;
};

static void compress_pending(struct pprof *pprof, int flush)
{
	struct output *out = pprof->view->out;

	pprof->gzip.next_in = pprof->pending.bytes;
	pprof->gzip.avail_in = (uInt)pprof->pending.size;
	do {
		pprof->gzip.next_out = (Bytef *)output_room(out, OUTPUT_MAX_ROOM);
		pprof->gzip.avail_out = OUTPUT_MAX_ROOM;
		deflate(&pprof->gzip, flush);
		out->next = (char *)pprof->gzip.next_out;
	} while (!pprof->gzip.avail_out);
	pprof->pending.size = 0;
}

/* The string table is written last. */
static void add_string(struct pprof *pprof, unsigned field, const char *text)
{
	proto_number(&pprof->pending, field, *text ? text_set_add(&pprof->strings, text) : 0);
}

static void add_heading(struct pprof *pprof)
{
	const struct trace *trace = pprof->view->trace;
	const struct trace_summary *summary = trace_summary(trace);
	struct buffer *profile = &pprof->pending;
	uint64_t from, to, offset;

	vector_for_each(type, &pprof->types) {
		size_t begun = proto_begin(profile, PROFILE_SAMPLE_TYPE);

		add_string(pprof, VALUE_TYPE_NAME, sample_types[*type].name);
		add_string(pprof, VALUE_TYPE_UNIT, sample_types[*type].unit);
		proto_end(profile, begun);
	}

	size_t mapping = proto_begin(profile, PROFILE_MAPPING);

	proto_number(profile, MAPPING_ID, ONLY_MAPPING);
	add_string(pprof, MAPPING_FILE, trace_process(trace, 1)->executable);
	proto_number(profile, MAPPING_HAS_FUNCTIONS, true);
	proto_number(profile, MAPPING_HAS_FILES, true);
	proto_number(profile, MAPPING_HAS_LINES, true);
	proto_end(profile, mapping);
	if (summary->untimed)
		return;
	add_string(pprof, PROFILE_DEFAULT_SAMPLE_TYPE, sample_types[RUNNING].name);
	trace_selected_period(trace, &from, &to);
	proto_number(profile, PROFILE_DURATION, to - from);
	if (wall_clock_offset(trace, &offset))
		proto_number(profile, PROFILE_TIME, from + offset);
}

/* A function and its one location share an id, which must not be 0. */
static uint64_t id_of(uint32_t function)
{
	return (uint64_t)function + 1;
}

static void add_function(struct pprof *pprof, uint32_t function)
{
	const struct function_info *info = trace_function(pprof->view->trace, function);
	struct buffer *profile = &pprof->pending;
	size_t begun = proto_begin(profile, PROFILE_FUNCTION);

	proto_number(profile, FUNCTION_ID, id_of(function));
	add_string(pprof, FUNCTION_NAME, names_text(pprof->view->names, function));
	add_string(pprof, FUNCTION_FILE, info->file);
	proto_number(profile, FUNCTION_START_LINE, info->line);
	proto_end(profile, begun);

	size_t location = proto_begin(profile, PROFILE_LOCATION);
	size_t line = proto_begin(profile, LOCATION_LINE);

	proto_number(profile, LINE_FUNCTION, id_of(function));
	proto_number(profile, LINE_NUMBER, info->line);
	proto_end(profile, line);
	proto_number(profile, LOCATION_ID, id_of(function));
	proto_number(profile, LOCATION_MAPPING, ONLY_MAPPING);
	proto_end(profile, location);
	pprof->is_described[function] = true;
}

static void add_sample(struct pprof *pprof, const struct tree_node *nodes, uint32_t index)
{
	const struct tree_node *node = &nodes[index];
	const uint64_t values[SAMPLE_TYPES] = {
		[CALLS] = node->calls,
		[RUNNING] = running_time(node->self, node->self_idle),
		[WAITING] = node->self_idle.waiting,
		[RUNNABLE] = node->self_idle.runnable,
		[WALL] = node->self,
		[ALLOCATED] = node->self_allocated.bytes,
		[OBJECTS] = node->self_allocated.objects,
	};
	struct buffer *profile = &pprof->pending;
	size_t sample = proto_begin(profile, PROFILE_SAMPLE);
	size_t list = proto_begin(profile, SAMPLE_LOCATIONS);

	for (; index != TREE_ROOT; index = nodes[index].parent)
		proto_varint(profile, id_of(nodes[index].function));
	proto_end(profile, list);
	list = proto_begin(profile, SAMPLE_VALUES);
	vector_for_each(type, &pprof->types)
		proto_varint(profile, values[*type]);
	proto_end(profile, list);
	proto_end(profile, sample);
}

static void add_ending(struct pprof *pprof)
{
	vector_for_each(caveat, trace_caveats(pprof->view->trace))
		add_string(pprof, PROFILE_COMMENT, *caveat);
	vector_for_each(damage, trace_damage(pprof->view->trace))
		add_string(pprof, PROFILE_COMMENT, *damage);
	proto_text(&pprof->pending, PROFILE_STRING, "");
	vector_for_each(text, &pprof->strings.texts)
		proto_text(&pprof->pending, PROFILE_STRING, *text);
}

bool export_pprof(struct view *view, struct error *error)
{
	const struct trace_summary *summary = trace_summary(view->trace);
	struct pprof pprof = { .view = view };
	struct call_tree tree;

	if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(error, "there is too little memory to compress the profile");
	for (enum sample_type type = CALLS; type < SAMPLE_TYPES; type++)
		if (type >= ALLOCATED ? has_allocations(view->trace)
				      : type == CALLS || !summary->untimed)
			vector_push(&pprof.types, type);
	pprof.is_described = xcalloc((size_t)summary->functions + 1, sizeof(bool));
	stacks_build(&tree, view);
	add_heading(&pprof);
	for (uint32_t i = 1; i < tree.nodes.count && !view->out->is_closed; i++) {
		if (!pprof.is_described[tree.nodes.items[i].function])
			add_function(&pprof, tree.nodes.items[i].function);
		add_sample(&pprof, tree.nodes.items, i);
		if (pprof.pending.size >= PENDING_LIMIT)
			compress_pending(&pprof, Z_NO_FLUSH);
	}
	add_ending(&pprof);
	compress_pending(&pprof, Z_FINISH);
	deflateEnd(&pprof.gzip);
	call_tree_free(&tree);
	text_set_free(&pprof.strings);
	buffer_free(&pprof.pending);
	free(pprof.is_described);
	vector_free(&pprof.types);
	return true;
}
