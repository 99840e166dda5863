/* Unwind data: the extents of functions, their landing pads, and the state of their frames. */
#include <dwarf.h>

#include "utils/program/dwarf/debug_info.h"
#include "utils/program/internal.h"

struct unwind_data {
	VECTOR(struct fde_place) places; /* by start */
	Dwarf_CFI *cfi;
};

struct cie {
	uint8_t address_encoding, lsda_encoding;
	bool augmented;
};

struct fde {
	uint64_t start, size, lsda;
};

static uint64_t sign_extended(uint64_t value, size_t bits)
{
	uint64_t sign = bits && bits < 64 ? 1ULL << (bits - 1) : 0;

	return (value ^ sign) - sign;
}

static uint64_t read_value(struct cursor *cursor, uint8_t encoding)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
					  [DW_EH_PE_udata2] = 2,
					  [DW_EH_PE_udata4] = 4,
					  [DW_EH_PE_udata8] = 8 };
	size_t size = sizes[encoding & 7], before = cursor->left;
	uint64_t value = size ? cursor_number(cursor, size) : cursor_varint(cursor);

	if (!(encoding & DW_EH_PE_signed))
		return value;
	return sign_extended(value, size ? size * 8 : (before - cursor->left) * 7);
}

static uint64_t read_pointer(struct cursor *cursor, uint8_t encoding)
{
	const uint8_t base_bits = 0x70;
	uint64_t place = cursor->address;
	uint64_t value = encoding == DW_EH_PE_omit ? 0 : read_value(cursor, encoding);

	return value && (encoding & base_bits) == DW_EH_PE_pcrel ? place + value : value;
}

static struct cursor next_record(struct cursor *section)
{
	return cursor_split(section, cursor_number(section, 4));
}

static bool read_cie(const struct binary *binary, uint64_t address, struct cie *cie)
{
	const size_t longest_augmentation = 8;
	struct cursor start = binary_cursor(binary, address), record = next_record(&start);

	if (cursor_number(&record, 4) || record.failed)
		return false;

	uint8_t version = cursor_number(&record, 1);
	const char *letters = (const char *)record.next;
	size_t count = letters ? strnlen(letters, MIN(record.left, longest_augmentation)) : 0;

	cursor_take(&record, count + 1);
	cursor_varint(&record);		       /* code alignment */
	cursor_varint(&record);		       /* data alignment */
	read_value(&record, DW_EH_PE_uleb128); /* the return address column, a byte or a varint */
	*cie = (struct cie){ DW_EH_PE_absptr, DW_EH_PE_omit, count && letters[0] == 'z' };
	if (cie->augmented)
		cursor_varint(&record);
	for (size_t i = 1; i < count; i++) {
		if (letters[i] == 'R')
			cie->address_encoding = cursor_number(&record, 1);
		else if (letters[i] == 'L')
			cie->lsda_encoding = cursor_number(&record, 1);
		else if (letters[i] == 'P')
			read_pointer(&record, cursor_number(&record, 1));
	}
	return !record.failed && (version == 1 || version == 3);
}

static bool read_fde(const struct binary *binary, uint64_t address, struct fde *fde)
{
	struct cursor start = binary_cursor(binary, address), record = next_record(&start);
	uint64_t place = record.address, distance = cursor_number(&record, 4);
	struct cie cie;

	if (!distance || !read_cie(binary, place - distance, &cie))
		return false;
	fde->start = read_pointer(&record, cie.address_encoding);
	fde->size = read_value(&record, cie.address_encoding);
	fde->lsda = 0;
	if (cie.augmented && cursor_varint(&record))
		fde->lsda = read_pointer(&record, cie.lsda_encoding);
	return !record.failed;
}

static bool read_search_table(const struct binary *binary, struct unwind_data *unwind)
{
	struct cursor header = binary->unwind_header;
	uint64_t base = header.address;
	const uint8_t *encodings = cursor_take(&header, 4);

	if (!encodings || encodings[0] != 1 || encodings[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	read_pointer(&header, encodings[1]);
	for (uint64_t count = read_pointer(&header, encodings[2]); count && header.left >= 8;
	     count--) {
		uint64_t start = base + read_value(&header, DW_EH_PE_sdata4);
		uint64_t record = base + read_value(&header, DW_EH_PE_sdata4);

		vector_push(&unwind->places, (struct fde_place){ start, record });
	}
	return true;
}

/* A static program has no search table. */
static void walk_records(const struct binary *binary, struct unwind_data *unwind)
{
	struct fde fde;

	for (struct cursor section = elf_file_section(&binary->file, ".eh_frame"); section.left;
	     next_record(&section))
		if (read_fde(binary, section.address, &fde))
			vector_push(&unwind->places,
				    (struct fde_place){ fde.start, section.address });
	vector_sort(&unwind->places, compare_first_words);
}

static struct unwind_data *unwind_data(struct binary *binary)
{
	if (binary->unwind)
		return binary->unwind;
	binary->unwind = xcalloc(1, sizeof(*binary->unwind));
	binary->unwind->cfi = dwarf_getcfi_elf(binary->file.elf);
	if (!read_search_table(binary, binary->unwind))
		walk_records(binary, binary->unwind);
	return binary->unwind;
}

void unwind_free(struct unwind_data *unwind)
{
	if (!unwind)
		return;
	dwarf_cfi_end(unwind->cfi);
	vector_free(&unwind->places);
	free(unwind);
}

const struct fde_place *unwind_places(struct binary *binary, size_t *count)
{
	const struct unwind_data *unwind = unwind_data(binary);

	*count = unwind->places.count;
	return unwind->places.items;
}

uint64_t unwind_code_size(const struct binary *binary, const struct fde_place *place)
{
	struct fde fde;

	return read_fde(binary, place->record, &fde) && fde.start == place->start ? fde.size : 0;
}

static uint64_t record_at(struct binary *binary, uint64_t address)
{
	size_t count;
	const struct fde_place *places = unwind_places(binary, &count);
	size_t index = last_at_or_below(places, count, sizeof(*places), address);

	return index < count && places[index].start == address ? places[index].record : 0;
}

bool binary_unwind_follows(struct binary *binary, uint64_t first, uint64_t next)
{
	uint64_t record = record_at(binary, first);
	struct cursor records = binary_cursor(binary, record);

	next_record(&records);
	return record && !records.failed && records.address == record_at(binary, next);
}

/* C++, Go and C cleanups all share this layout of the language-specific data. */
static void add_landing_pads(const struct binary *binary, const struct fde *fde,
			     address_list *sites)
{
	struct cursor lsda = binary_cursor(binary, fde->lsda);
	uint8_t base_encoding = cursor_number(&lsda, 1);
	uint64_t base =
		base_encoding == DW_EH_PE_omit ? fde->start : read_pointer(&lsda, base_encoding);

	if (cursor_number(&lsda, 1) != DW_EH_PE_omit)
		cursor_varint(&lsda); /* where the types end */

	uint8_t encoding = cursor_number(&lsda, 1);
	struct cursor calls = cursor_split(&lsda, cursor_varint(&lsda));
	struct map seen = { 0 };

	/* Each entry covers at least a byte of the function, which bounds the work. */
	for (uint64_t most = fde->size; calls.left && most; most--) {
		read_value(&calls, encoding); /* start */
		read_value(&calls, encoding); /* length */

		uint64_t pad = read_value(&calls, encoding);

		cursor_varint(&calls); /* action */
		if (pad && !calls.failed && !map_get(&seen, pad)) {
			map_put(&seen, pad, true);
			vector_push(sites, base + pad);
		}
	}
	map_free(&seen);
}

void unwind_landing_sites(struct binary *binary, const struct code_function *function,
			  address_list *sites)
{
	size_t count;
	const struct fde_place *places = unwind_places(binary, &count);
	struct fde fde;

	if (!function->size)
		return;
	for (size_t i = last_at_or_below(places, count, sizeof(*places),
					 function->address + function->size - 1);
	     i < count && places[i].start >= function->address; i--)
		if (read_fde(binary, places[i].record, &fde) && fde.lsda)
			add_landing_pads(binary, &fde, sites);
}

enum frame_state unwind_frame_state(struct binary *binary, uint64_t address)
{
	Dwarf_CFI *cfi = unwind_data(binary)->cfi;
	enum frame_state state = FRAME_UNKNOWN;
	Dwarf_Frame *frame;
	Dwarf_Op *rule;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return FRAME_UNKNOWN;
	if (!dwarf_frame_cfa(frame, &rule, &count) && count)
		state = count == 1 && rule->atom == DW_OP_bregx &&
					rule->number == ENTRY_CFA_REGISTER &&
					rule->number2 == ENTRY_CFA_OFFSET
				? FRAME_EMPTY
				: FRAME_IN_USE;
	free(frame);
	return state;
}
