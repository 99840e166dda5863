/* Knows the mainstream code that reads itself, by its symbols or, once stripped, by its texts. */
#include "utils/recording/plan/self_reading.h"

struct kind {
	const char *refusal;
	/* The symbols at its ends. Without them, a sign of it leaves the whole file alone. */
	const char *first, *last;
	const char *size; /* instead of `last`: a variable of 32 bits */
	const char *telltale_symbol;
	const char
		*telltale_text; /* ends in a newline here, lest tracer take itself for such code */
};

static const struct kind kinds[SELF_READING_KINDS] = {
	{ "it is among V8's builtins, which V8 copies and checks",
	  .first = "v8_Default_embedded_blob_code_",
	  .size = "v8_Default_embedded_blob_code_size_" },
	{ "it may be in a FIPS module of BoringSSL's kind, which checks its own bytes",
	  .first = "BORINGSSL_bcm_text_start", .last = "BORINGSSL_bcm_text_end",
	  .telltale_text = "FIPS integrity test\n" },
	{ "it may be in OpenSSL's FIPS module, which checks its own bytes",
	  .telltale_symbol = "FIPS_incore_fingerprint" },
	{ "it may be in wolfSSL's FIPS module, which checks its own bytes",
	  .first = "wolfCrypt_FIPS_first", .last = "wolfCrypt_FIPS_last",
	  .telltale_symbol = "wolfCrypt_GetCoreHash_fips" },
	{ "it may be in SymCrypt's FIPS module, which checks its own bytes",
	  .telltale_symbol = "SymCryptModuleInit" },
};

static uint64_t end_of(struct binary *binary, const struct kind *kind, uint64_t start)
{
	struct binary_symbol symbol;
	size_t available = 0;
	uint32_t size = 0;

	if (!binary_find_symbol(binary, kind->last ? kind->last : kind->size, &symbol))
		return 0;
	if (kind->last)
		return symbol.address + symbol.size;

	const uint8_t *bytes = binary_bytes(binary, symbol.address, &available);

	if (available >= sizeof(size))
		memcpy(&size, bytes, sizeof(size));
	return start + size;
}

static struct address_range range_of(struct binary *binary, const struct kind *kind)
{
	const char *text = kind->telltale_text;
	struct binary_symbol symbol;

	if (kind->first && binary_find_symbol(binary, kind->first, &symbol)) {
		uint64_t end = end_of(binary, kind, symbol.address);

		return (struct address_range){ symbol.address,
					       end > symbol.address ? end : UINT64_MAX };
	}
	if ((kind->telltale_symbol && binary_find_symbol(binary, kind->telltale_symbol, &symbol)) ||
	    (text && binary_holds_text(binary, text, strlen(text) - 1)))
		return (struct address_range){ 0, UINT64_MAX };
	return (struct address_range){ 0 };
}

void self_reading_find(struct binary *binary, struct self_reading *found)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		found->ranges[i] = range_of(binary, &kinds[i]);
}

const char *self_reading_refusal(struct self_reading *found, const struct code_function *function)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (function->address < found->ranges[i].end &&
		    function->address + function->size > found->ranges[i].start) {
			found->refused[i]++;
			return kinds[i].refusal;
		}
	}
	return NULL;
}

void self_reading_note(const struct self_reading *found, struct planner *planner,
		       const struct plan_file *file)
{
	struct binary_symbol symbol;

	/* Without their symbols the builtins are in no known function, and so are never patched. */
	if (file->traced_count && !found->ranges[0].end &&
	    binary_find_export(file->binary, "_ZN2v88internal23DefaultEmbeddedBlobCodeEv", &symbol))
		planner_add_gap(
			planner, NULL, NULL,
			"V8's builtins in %s are not traced, since V8 copies and checks them",
			file->name);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (found->refused[i])
			planner_add_gap(planner, NULL, NULL,
					"code of %zu functions in %s is not traced: %s",
					found->refused[i], file->name, kinds[i].refusal);
}
