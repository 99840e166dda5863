/* libmcount.so: finding it, and copying it into a process that did not load it. */
#include "utils/recording/install/agent_file.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "utils/protocol/agent.h"
#include "utils/protocol/session.h"
#include "utils/recording/process/own_file.h"

#define AGENT_FILE_NAME "libmcount.so"

static char *find_in(const char *place)
{
	/* uftrace's scripts name the folder above libmcount/. */
	static const char *const rests[] = { "/" AGENT_FILE_NAME, "/libmcount/" AGENT_FILE_NAME,
					     "" };
	char *path = NULL;

	for (size_t i = 0; !path && i < COUNT_OF(rests); i++)
		path = existing_file(place, rests[i]);
	return path;
}

static bool find_address(const struct agent_file *file, const char *name, uint64_t *address)
{
	struct binary_symbol symbol = { 0 };
	bool exists = binary_find_symbol(file->binary, name, &symbol);

	*address = symbol.address;
	return exists;
}

static bool is_this_version(struct agent_file *file)
{
	struct binary_symbol agent;
	uint64_t version = AGENT_VERSION;
	size_t available = 0;

	if (!binary_find_symbol(file->binary, AGENT_SYMBOL, &agent) ||
	    !find_address(file, AGENT_ENTRY_SYMBOL, &file->entry) ||
	    !find_address(file, AGENT_HANDLER_SYMBOL, &file->signal_handler) ||
	    (!find_address(file, AGENT_RESTORER_SYMBOL, &file->signal_return) &&
	     ACTION_HAS_RESTORER != 0) ||
	    agent.size != sizeof(struct agent))
		return false;
	file->agent = agent.address;
	file->size = ALIGN_UP(binary_info(file->binary)->end, PAGE_BYTES);

	const uint8_t *bytes = binary_bytes(file->binary, agent.address, &available);

	return bytes && available >= sizeof(version) &&
	       memcmp(bytes, &version, sizeof(version)) == 0;
}

bool agent_file_open(struct agent_file *file, const char *place, struct error *error)
{
	*file = (struct agent_file){ .path = place ? find_in(place)
						   : find_own_file(AGENT_FILE_NAME) };
	if (!file->path)
		return fail(error,
			    "there is no " AGENT_FILE_NAME
			    " in %s; name its folder with --libmcount-path",
			    place ? place : "tracer's own folder or in ../lib/tracer");
	file->binary = binary_open(file->path, error);
	if (file->binary && !is_this_version(file))
		return fail(error,
			    "%s does not belong to this tracer; name the right folder with "
			    "--libmcount-path, or leave that out",
			    file->path);
	return file->binary;
}

void agent_file_close(struct agent_file *file)
{
	binary_close(file->binary);
	free(file->path);
}

bool agent_file_copy(const struct agent_file *file, struct target *target, uint64_t base)
{
	size_t available = 0;
	const Elf64_Ehdr *header = (const void *)binary_bytes(file->binary, 0, &available);
	const Elf64_Phdr *segments = (const void *)((const uint8_t *)header + header->e_phoff);

	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum;
	     segment++) {
		uint64_t address = base + segment->p_vaddr;

		if (segment->p_type != PT_LOAD)
			continue;

		const uint8_t *bytes = binary_bytes(file->binary, segment->p_vaddr, &available);
		bool is_code = segment->p_flags & PF_X;

		/* Mapped as code at once, since a sandbox may forbid turning data into code. */
		if (is_code && TARGET_CALL(target, CALL_MAP_AGENT, address, segment->p_memsz) < 0)
			return false;
		if (!(is_code ? target->write_code : target->write)(target, address, bytes,
								    segment->p_filesz))
			return false;
	}
	return true;
}
