/* Stores what the addresses in payloads stand for, so that a trace can be read without binaries. */
#include "utils/recording/capture/annotator.h"

#include <inttypes.h>

#include "utils/recording/capture/go_descriptors.h"
#include "utils/trace/values/blocks.h"
#include "utils/trace/values/signature.h"

/* Addresses come from the traced program, which could name a new one each time. */
#define MAX_ADDRESSES (1 << 20)
#define NAMELESS UINT64_MAX

static bool locate(struct value_modules modules, uint64_t address, struct binary_address *found)
{
	for (const struct value_module *module = modules.items;
	     module < modules.items + modules.count; module++) {
		const struct binary_info *info = binary_info(module->binary);

		*found = (struct binary_address){ module->binary, address - module->bias };
		if (found->address >= info->start && found->address < info->end)
			return true;
	}
	return false;
}

static const struct value_type *symbol_at(struct binary_address at, struct type_pool *pool)
{
	const struct code_function *function = binary_function_at(at.binary, at.address);
	const char *symbol =
		function && function->address == at.address && !(function->flags & CODE_UNNAMED)
			? function->symbol
			: binary_import_at(at.binary, at.address);
	uint64_t start = at.address;

	if (!symbol)
		symbol = binary_variable_at(at.binary, at.address, &start);
	if (!symbol)
		return NULL;

	struct value_type *type = type_pool_add(pool, VALUE_UNKNOWN, 0, NULL);

	type->name = binary_display_name(at.binary, symbol);
	if (start != at.address)
		type->name = type_pool_keep(
			pool, xasprintf("%s+%" PRIu64, type->name, at.address - start));
	return type;
}

static uint64_t store(struct annotator *annotator, const struct value_annotation *annotation,
		      struct binary_address at, bool is_type)
{
	struct type_pool pool = { 0 };
	struct parameter only = { .name = "",
				  .type = is_type ? go_descriptor_holder(annotation->modules, at,
									 &pool)
						  : symbol_at(at, &pool) };
	struct buffer bytes = { 0 };

	if (only.type) {
		signature_encode(&(struct signature){ .arguments = { .items = &only, .count = 1 } },
				 &bytes);
		annotation->store(annotation->context, ++annotator->last_key,
				  (struct bytes){ bytes.bytes, bytes.size });
	}
	buffer_free(&bytes);
	type_pool_free(&pool);
	return only.type ? annotator->last_key : NAMELESS;
}

static uint64_t key_of(struct annotator *annotator, const struct value_annotation *annotation,
		       uint64_t address, bool is_type)
{
	struct binary_address at;

	if (!locate(annotation->modules, address, &at))
		return NAMELESS;

	uint64_t place = binary_address_key(at.binary, at.address << 1 | is_type);
	uint64_t key = map_get(&annotator->keys, place);

	if (!key && annotator->keys.count < MAX_ADDRESSES) {
		key = store(annotator, annotation, at, is_type);
		map_put(&annotator->keys, place, key);
	}
	return key ? key : NAMELESS;
}

void annotator_run(struct annotator *annotator, uint32_t fixed_size,
		   const struct value_annotation *annotation)
{
	struct payload_block block = { .end = fixed_size };
	uint64_t address;

	while (block_next((struct bytes){ annotation->payload, annotation->size }, &block)) {
		if (!block_holds_address(&block))
			continue;
		memcpy(&address, annotation->payload + block.at, sizeof(address));

		uint64_t key =
			key_of(annotator, annotation, address, block.mark == CAPTURE_TYPE_ADDRESS);

		/* A wild address must not pass for a key. */
		if (key != NAMELESS || (address & ANNOTATION_KEY))
			address = ANNOTATION_KEY | key;
		memcpy(annotation->payload + block.at, &address, sizeof(address));
	}
}

void annotator_free(struct annotator *annotator)
{
	map_free(&annotator->keys);
}
