/* What the two Go runtimes share: strings, the table of wait reasons, and the way in. */
#include "utils/program/go/types.h"

struct go_text go_string_at(struct binary *binary, uint64_t address)
{
	struct cursor header = binary_cursor(binary, address);

	cursor_take(&header, 8);

	uint64_t length = cursor_number(&header, 8);

	if (!address || header.failed)
		return (struct go_text){ 0 };
	if (!length)
		return (struct go_text){ "", 0 };

	struct cursor bytes = binary_cursor(binary, pointer_at(binary, address));
	const char *text = (const char *)cursor_take(&bytes, length);

	return (struct go_text){ text, text ? length : 0 };
}

void go_wait_reasons_read(struct binary *binary, uint64_t address, size_t most, text_list *reasons)
{
	const size_t longest_reason = 128, most_in_a_byte = 256;

	for (size_t i = 0; i < MIN(most, most_in_a_byte); i++) {
		struct go_text reason = go_string_at(binary, address + i * 16);

		if (!reason.bytes || reason.length > longest_reason || (i && !reason.length))
			break;
		vector_push(reasons, binary_own(binary, xstrndup(reason.bytes, reason.length)));
	}
	binary_own(binary, (void *)reasons->items);
}

const struct go_runtime *go_runtime_read(struct binary *binary, struct error *error)
{
	struct go_runtime runtime = { .version = "" };

	if (binary->go_runtime)
		return binary->go_runtime;
	if (binary->info.runtime == RUNTIME_C) {
		error_set(error, "%s holds no Go runtime; name a Go program", binary->info.path);
		return NULL;
	}
	if (binary->info.runtime == RUNTIME_GC ? !gc_runtime_read(binary, &runtime, error)
					       : !gccgo_runtime_read(binary, &runtime, error))
		return NULL;
	binary->go_runtime = binary_own(binary, xmemdup(&runtime, sizeof(runtime)));
	return binary->go_runtime;
}

bool go_hook_is_bypassed(struct binary *binary, const char *symbol)
{
	struct error unused;
	const struct go_runtime *runtime =
		binary->pclntab ? go_runtime_read(binary, &unused) : NULL;

	for (size_t i = 0; runtime && i < runtime->inlined_hooks.count; i++)
		if (!strcmp(runtime->inlined_hooks.items[i], symbol))
			return true;
	return false;
}
