/* Unwind data: the extents of functions, their landing pads, and the state of their frames. */
#include <dwarf.h>

#include "utils/program/dwarf/debug_info.h"
#include "utils/program/internal.h"

struct unwind_data {
	VECTOR(struct fde_place) places; /* by start */
	Dwarf_CFI *cfi;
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

/* One CIE or FDE, as far as libdw decodes it: pointers are left to us. */
struct cfi_record {
	Dwarf_CFI_Entry entry;
	struct cursor segment; /* from whose start its offsets count */
	uint64_t next;	       /* an address; 0 if that cannot be told */
};

static bool read_record(const struct binary *binary, uint64_t address, struct cfi_record *record)
{
	static const unsigned char identity[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};
	struct cursor segment = record->segment = binary_whole_segment(binary, address);
	Elf_Data data = { .d_buf = (void *)segment.next, .d_size = segment.left };
	Dwarf_Off next = -1;
	bool is_read =
		segment.next && !dwarf_next_cfi(identity, &data, true, address - segment.address,
						&next, &record->entry);

	record->next = next == (Dwarf_Off)-1 ? 0 : segment.address + next;
	return is_read;
}

static struct cursor bytes_of(const struct cfi_record *record, const uint8_t *start, size_t size)
{
	struct cursor rest = cursor_skipped(record->segment, start - record->segment.next);

	return cursor_split(&rest, size);
}

static bool read_fde(const struct binary *binary, uint64_t address, struct fde *fde)
{
	uint8_t address_encoding = DW_EH_PE_absptr, lsda_encoding = DW_EH_PE_omit;
	struct cfi_record own, common;
	const Dwarf_FDE *entry = &own.entry.fde;
	const Dwarf_CIE *cie = &common.entry.cie;

	if (!read_record(binary, address, &own) || dwarf_cfi_cie_p(&own.entry) ||
	    !read_record(binary, own.segment.address + entry->CIE_pointer, &common) ||
	    !dwarf_cfi_cie_p(&common.entry))
		return false;

	struct cursor fields = bytes_of(&own, entry->start, entry->end - entry->start);
	struct cursor augmentation =
		bytes_of(&common, cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter && augmentation.left; letter++) {
		if (*letter == 'R')
			address_encoding = cursor_number(&augmentation, 1);
		else if (*letter == 'L')
			lsda_encoding = cursor_number(&augmentation, 1);
		else if (*letter == 'P')
			read_pointer(&augmentation, cursor_number(&augmentation, 1));
	}
	fde->start = read_pointer(&fields, address_encoding);
	fde->size = read_value(&fields, address_encoding);
	fde->lsda = 0;
	if (cie->augmentation[0] == 'z' && cursor_varint(&fields))
		fde->lsda = read_pointer(&fields, lsda_encoding);
	return !fields.failed;
}

static uint64_t record_after(const struct binary *binary, uint64_t address)
{
	struct cfi_record record;

	read_record(binary, address, &record);
	return record.next;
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
	struct cursor section = elf_file_section(&binary->file, ".eh_frame");
	struct fde fde;

	for (uint64_t at = section.address; at && at - section.address < section.left;
	     at = record_after(binary, at))
		if (read_fde(binary, at, &fde))
			vector_push(&unwind->places, (struct fde_place){ fde.start, at });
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
	uint64_t record = record_at(binary, first), following = record_at(binary, next);

	return record && following && record_after(binary, record) == following;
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

bool binary_frame_base(struct binary *binary, uint64_t address, struct frame_base *base)
{
	Dwarf_CFI *cfi = unwind_data(binary)->cfi;
	Dwarf_Frame *frame;
	Dwarf_Op *rule;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;

	bool has_rule = !dwarf_frame_cfa(frame, &rule, &count) && count;

	*base = has_rule && count == 1 && rule->atom == DW_OP_bregx
			? (struct frame_base){ rule->number, (int64_t)rule->number2 }
			: (struct frame_base){ UINT64_MAX, 0 };
	free(frame);
	return has_rule;
}

enum frame_state unwind_frame_state(struct binary *binary, uint64_t address)
{
	struct frame_base base;

	if (!binary_frame_base(binary, address, &base))
		return FRAME_UNKNOWN;
	return base.holder == ENTRY_CFA_REGISTER && base.offset == ENTRY_CFA_OFFSET ? FRAME_EMPTY
										    : FRAME_IN_USE;
}

bool binary_jump_takes_frame(struct binary *binary, uint64_t source, uint64_t target)
{
	return unwind_frame_state(binary, UNWIND_DATA_SHOWS_EPILOGUES ? source : target) ==
	       FRAME_IN_USE;
}
