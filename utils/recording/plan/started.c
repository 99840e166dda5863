/* Names the function that a go statement starts, looking through the compiler's wrapper. */
#include "utils/program/go/runtime_names.h"
#include "utils/recording/plan/planner.h"

static struct source_frame frame_of(struct binary *binary, const struct code_function *function,
				    bool with_source)
{
	return (struct source_frame){ binary_display_name(binary, function->symbol),
				      with_source ? binary_function_source(binary, function)
						  : (struct source_line){ .file = "" } };
}

/* The callee may have been inlined, and then shows in the lines of the wrapper's own calls. */
static bool find_wrapped(struct binary *binary, const struct transfer *call, bool with_source,
			 struct source_frame *wrapped)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	size_t count =
		with_source ? binary_frames_at(binary, call->address, frames, COUNT_OF(frames)) : 0;
	const char *symbol = call->callee ? call->callee->symbol : call->import;

	if (count > 1)
		*wrapped = frames[count - 2];
	else if (!symbol || go_is_compiler_support(symbol))
		return false;
	else if (call->callee)
		*wrapped = frame_of(binary, call->callee, with_source);
	else
		*wrapped = (struct source_frame){ binary_display_name(binary, symbol),
						  { .file = "" } };
	return true;
}

/* What was inlined may make no call, so it is sought in all of the wrapper, which is small. */
static void find_body(struct binary *binary, const struct code_function *wrapper,
		      struct source_frame *body)
{
	const size_t most_searched = 1024;
	struct source_frame frames[MAX_INLINE_DEPTH];
	size_t count = 0;

	for (size_t at = 0; at < MIN(wrapper->size, most_searched) && count < 2; at++)
		count = binary_frames_at(binary, wrapper->address + at, frames, COUNT_OF(frames));
	if (count > 1)
		*body = frames[count - 2];
}

struct source_frame planner_started_function(const struct plan_file *file, uint64_t address,
					     bool with_source)
{
	const struct code_function *function = binary_function_at(file->binary, address);
	struct agent_settings settings = { 0 };
	struct error ignored;

	if (!function)
		return (struct source_frame){ 0 };

	struct source_frame frame = frame_of(file->binary, function, with_source);

	if (function->flags & (CODE_GO_BODY | CODE_METHOD_BODY))
		find_body(file->binary, function, &frame);

	struct patcher *decoder =
		function->flags & CODE_GENERATED
			? patcher_create(&(struct patcher_options){ .binary = file->binary,
								    .settings = &settings },
					 &ignored)
			: NULL;
	size_t count = 0;
	const struct transfer *transfers = decoder && patcher_load(decoder, function) == PATCH_OK
						   ? patcher_transfers(decoder, &count)
						   : NULL;

	for (size_t i = 0;
	     i < count && !find_wrapped(file->binary, &transfers[i], with_source, &frame); i++)
		;
	patcher_free(decoder);
	return frame;
}
