/* The PLT stubs of each linker lead to their slots. */
#include "machine/elf.h"
#include "tests/unit/check.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SET_INDEX "\x41\xbb\x03\0\0\0"
#define JUMP "\xff\x25\0\x20\0\0" /* through the word 0x2000 past its own end */

#define SLOT_OF(stub)                                                                              \
	plt_stub_slot((struct machine_code){ (const uint8_t *)(stub), sizeof(stub) - 1, 0x1000 })

int main(void)
{
	CHECK_EQUAL(SLOT_OF(JUMP), 0x3006);
	CHECK_EQUAL(SLOT_OF(ENDBR64 "\xf2" JUMP), 0x300b);
	/* mold's, without and with the mark of a branch target */
	CHECK_EQUAL(SLOT_OF(SET_INDEX JUMP), 0x300c);
	CHECK_EQUAL(SLOT_OF(ENDBR64 SET_INDEX JUMP), 0x3010);
	CHECK_EQUAL(SLOT_OF("\x41\xbb\x03"), 0);
	CHECK_EQUAL(SLOT_OF(SET_INDEX "\xff\x25"), 0);
	return 0;
}
