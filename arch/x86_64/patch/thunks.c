/*
 * Recognises the thunks that stand for a return or an indirect jump where speculation is feared. By
 * their code, since a stripped file does not name them:
 *
 *	call 2f
 *   1:	pause; lfence; jmp 1b
 *   2:	mov %reg, (%rsp)	or	lea 8(%rsp), %rsp
 *	ret
 */
#include "utils/recording/patch/thunks.h"

#include "machine/registers.h"

#define CALL_SIZE 5
#define LONGEST_TRAP 32

struct thunk thunk_at(const struct binary *binary, uint64_t address)
{
	static const uint8_t pause[] = { 0xf3, 0x90 };
	static const uint8_t returns[] = { 0x48, 0x8d, 0x64, 0x24, 0x08, 0xc3 };
	static const uint8_t stores_on_top[] = { 0x24, 0xc3 };
	/* clang's, against load value injection: lfence; jmp *%r11 */
	static const uint8_t fenced_jump[] = { 0x0f, 0xae, 0xe8, 0x41, 0xff, 0xe3 };
	size_t available = 0;
	const uint8_t *code = binary_bytes(binary, address, &available);
	uint32_t trap_size = 0;

	if (available >= sizeof(fenced_jump) && memcmp(code, fenced_jump, sizeof(fenced_jump)) == 0)
		return (struct thunk){ THUNK_JUMP, REGISTER_R11 };
	if (available < CALL_SIZE + sizeof(pause) || code[0] != 0xe8 ||
	    memcmp(code + CALL_SIZE, pause, sizeof(pause)) != 0)
		return (struct thunk){ THUNK_NONE, 0 };
	memcpy(&trap_size, code + 1, sizeof(trap_size));
	if (trap_size > LONGEST_TRAP || available < CALL_SIZE + trap_size + sizeof(returns))
		return (struct thunk){ THUNK_NONE, 0 };
	code += CALL_SIZE + trap_size;
	if (memcmp(code, returns, sizeof(returns)) == 0)
		return (struct thunk){ THUNK_RETURN, 0 };
	if ((code[0] & ~4) == 0x48 && code[1] == 0x89 && (code[2] & 0xc7) == 0x04 &&
	    memcmp(code + 3, stores_on_top, sizeof(stores_on_top)) == 0)
		return (struct thunk){ THUNK_JUMP, (code[2] >> 3 & 7) | (code[0] & 4) << 1 };
	return (struct thunk){ THUNK_NONE, 0 };
}
