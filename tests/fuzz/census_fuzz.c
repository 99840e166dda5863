/* Takes a census of this very process, whose "goroutines" and stacks are made from the input. */
#include <stdlib.h>
#include <unistd.h>

#include "utils/recording/install/census.h"

enum {
	WORDS = 2048,
	GOROUTINES = 8,
	WORDS_OF_G = 64
};

static uint64_t memory[WORDS], all[GOROUTINES], slice[2];
static struct image image;
static struct go_runtime runtime;
static struct binary *binary;

/* ./program is a gc program. */
static void set_up(void)
{
	struct error error;
	static struct planner *planner;

	planner = planner_create(&(struct plan_options){ .events = true }, &error);

	struct plan_file *file = planner_open(planner, "program", "program", true, &error);

	if (!file || !go_runtime_read(file->binary, &error))
		abort();
	binary = file->binary;
	runtime = *go_runtime_read(binary, &error);
	runtime.all_goroutines = (uintptr_t)&slice[0];
	runtime.goroutine_count = (uintptr_t)&slice[1];
	image.go = &runtime;
	vector_push(&image.modules, (struct loaded_module){ .file = file });
	for (size_t i = 0; i < GOROUTINES; i++)
		all[i] = (uintptr_t)&memory[i * WORDS_OF_G];
	slice[0] = (uintptr_t)all;
	slice[1] = GOROUTINES;
}

/* Chance alone would hardly ever make a state, a pointer or a return address. */
static uint64_t word_from(uint32_t bits)
{
	size_t count;
	const struct code_function *functions = binary_functions(binary, &count);
	const struct code_function *function = &functions[(bits >> 10) % count];
	const uint64_t kinds[] = { (uint64_t)(bits >> 2 & 7) * 0x100000001,
				   (uintptr_t)memory + (bits >> 2) % sizeof(memory),
				   function->address + (bits >> 2 & 255) % function->size,
				   bits & 4 ? -(uint64_t)(bits >> 3) : bits >> 3 };

	return kinds[bits % COUNT_OF(kinds)];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tracee tracee = { .target.pid = getpid(), .memory = -1 };
	struct freeze freeze = { .tracee = &tracee };
	struct census census;

	if (!binary)
		set_up();
	for (size_t i = 0; i < WORDS; i++) {
		uint32_t bits = 0;

		if (size >= sizeof(bits))
			memcpy(&bits, data + i % (size / sizeof(bits)) * sizeof(bits),
			       sizeof(bits));
		memory[i] = word_from(bits);
	}
	census_prepare(&census, &tracee, &image);
	if (!census_take(&census, &freeze) || census.residents.count != GOROUTINES)
		abort();
	vector_for_each(resident, &census.residents)
		if (resident->stack.innermost > census.stacks.nodes.count ||
		    resident->stack.first_deferred + resident->stack.deferred_count >
			    census.stacks.deferred.count)
			abort();
	census_free(&census);
	return 0;
}
