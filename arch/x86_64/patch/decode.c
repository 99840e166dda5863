/*
 * Decodes with capstone, behind a trie of the shapes seen so far. A large program has millions of
 * instructions but only thousands of shapes, and the trie is some fifty times faster.
 */
#include "machine/decode.h"

#include <capstone.h>
#include <string.h>

struct disassembler {
	csh capstone;
	cs_insn *scratch;
	uint16_t bit_of_register[X86_REG_ENDING]; /* as in shape.writes */
};

static void number_registers(struct disassembler *disassembler)
{
#define LEGACY(x)                                                                                  \
	{ X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H }
#define POINTER(x) { X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L }
#define NUMBERED(n) { X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B }
	static const uint16_t names[16][5] = {
		LEGACY(A),    LEGACY(C),    LEGACY(D),	  LEGACY(B),	POINTER(SP),  POINTER(BP),
		POINTER(SI),  POINTER(DI),  NUMBERED(8),  NUMBERED(9),	NUMBERED(10), NUMBERED(11),
		NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
	};

	for (size_t number = 0; number < COUNT_OF(names); number++)
		for (size_t part = 0; part < COUNT_OF(names[0]); part++)
			disassembler->bit_of_register[names[number][part]] = 1U << number;
}

struct decoder *decoder_get(struct error *error)
{
	static _Thread_local struct disassembler disassembler;
	static _Thread_local struct decoder decoder;

	if (decoder.disassembler)
		return &decoder;

	cs_err failure = cs_open(CS_ARCH_X86, CS_MODE_64, &disassembler.capstone);

	if (failure != CS_ERR_OK) {
		error_set(error, "capstone cannot decode x86-64: %s; use a build of it that can",
			  cs_strerror(failure));
		return NULL;
	}
	cs_option(disassembler.capstone, CS_OPT_DETAIL, CS_OPT_ON);
	disassembler.scratch = cs_malloc(disassembler.capstone);
	number_registers(&disassembler);
	decoder.disassembler = &disassembler;
	vector_push(&decoder.nodes, (struct shape_node){ 0 });
	return &decoder;
}

static bool is_in_group(const cs_insn *instruction, uint8_t group)
{
	return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

static enum operation operation_of(const cs_insn *instruction, bool is_relative)
{
	const uint8_t *opcode = instruction->detail->x86.opcode;

	switch (instruction->id) {
	case X86_INS_NOP:
		return OP_NOP;
	case X86_INS_INT3:
		return OP_BREAKPOINT;
	case X86_INS_RET:
		return OP_RETURN;
	case X86_INS_JMP:
		return is_relative ? OP_JUMP : OP_INDIRECT_JUMP;
	case X86_INS_CALL:
		return is_relative ? OP_CALL : OP_INDIRECT_CALL;
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
	case X86_INS_IRETQ:
		return OP_STOP;
	case X86_INS_ENDBR64:
	case X86_INS_SYSCALL:
	case X86_INS_INT:
	case X86_INS_LCALL:
		return OP_FIXED;
	default:
		break;
	}
	if (!is_relative)
		return OP_PLAIN;
	/* loop, jrcxz and xbegin have no form that reaches a trampoline's distance. */
	return (opcode[0] & 0xf0) == 0x70 || opcode[0] == 0x0f ? OP_BRANCH : OP_FIXED;
}

static void describe_memory(const cs_insn *instruction, const x86_op_mem *memory,
			    struct shape *shape)
{
	bool is_plain = memory->index == X86_REG_INVALID && memory->segment == X86_REG_INVALID;
	bool is_thread_local = memory->segment == X86_REG_FS && memory->base == X86_REG_INVALID &&
			       memory->index == X86_REG_INVALID;

	if (instruction->id == X86_INS_LEA || instruction->id == X86_INS_NOP)
		shape->flags |= ONLY_ADDRESS;
	else if (memory->base == X86_REG_RSP)
		shape->flags |= ON_STACK;
	if (memory->base == X86_REG_RIP) {
		shape->flags |= PC_RELATIVE;
	} else if (memory->base == X86_REG_EIP) {
		shape->operation = OP_FIXED;
	} else if ((shape->flags & ONLY_ADDRESS) || is_thread_local) {
		return;
	} else if (is_plain && memory->base == X86_REG_RBP) {
		shape->flags |= USES_FRAME_POINTER;
	} else if (!is_plain || memory->base != X86_REG_RSP ||
		   shape->operation == OP_INDIRECT_CALL) {
		/* A moved call pushes first, which would shift an operand on the stack. */
		shape->flags |= MAY_FAULT;
	}
}

static uint8_t use_of_flags(const cs_insn *instruction, enum operation operation)
{
	const uint8_t *opcode = instruction->detail->x86.opcode;
	bool is_set_or_move = opcode[0] == 0x0f && (opcode[1] >> 4 == 9 || opcode[1] >> 4 == 4);

	switch (instruction->id) {
	case X86_INS_ADC:
	case X86_INS_SBB:
	case X86_INS_LAHF:
		return READS_FLAGS;
	default:
		return operation == OP_BRANCH || is_set_or_move ? READS_FLAGS : 0;
	}
}

static void describe_writes(const struct disassembler *disassembler, struct shape *shape)
{
	const cs_insn *instruction = disassembler->scratch;
	cs_regs read, written;
	uint8_t read_count = 0, written_count = 0;

	if (cs_regs_access(disassembler->capstone, instruction, read, &read_count, written,
			   &written_count))
		shape->writes = UINT16_MAX;
	/* Capstone 4 has test write its first operand, and forgets the flags of some others. */
	if (instruction->id == X86_INS_TEST || instruction->id == X86_INS_CMPXCHG ||
	    instruction->id == X86_INS_XADD)
		shape->flags |= SETS_FLAGS;
	for (size_t i = 0; i < written_count && instruction->id != X86_INS_TEST; i++) {
		if (written[i] == X86_REG_EFLAGS)
			shape->flags |= SETS_FLAGS;
		if (written[i] < X86_REG_ENDING)
			shape->writes |= disassembler->bit_of_register[written[i]];
	}
}

/* Returns how many leading bytes decide the shape. */
static size_t describe(const cs_insn *instruction, struct shape *shape)
{
	const cs_x86 *x86 = &instruction->detail->x86;
	bool is_relative =
		is_in_group(instruction, CS_GRP_BRANCH_RELATIVE) ||
		instruction->id == X86_INS_XBEGIN ||
		(x86->opcode[0] >= 0xe0 && x86->opcode[0] <= 0xe3 && instruction->size <= 3);

	*shape = (struct shape){ .size = (uint8_t)instruction->size,
				 .operation = operation_of(instruction, is_relative) };
	shape->flags = use_of_flags(instruction, shape->operation);
	if (is_relative) {
		shape->flags |= HAS_TARGET;
		shape->operand_offset = shape->size - (shape->size < 5 ? 1 : 4);
		return shape->operand_offset;
	}
	if (instruction->id == X86_INS_DIV || instruction->id == X86_INS_IDIV)
		shape->flags |= MAY_FAULT;
	for (size_t i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM)
			describe_memory(instruction, &x86->operands[i].mem, shape);

	size_t modrm_offset = x86->encoding.modrm_offset;

	if (!modrm_offset)
		return x86->encoding.imm_offset ? x86->encoding.imm_offset : shape->size;

	uint8_t modrm = instruction->bytes[modrm_offset];
	bool has_index_byte = modrm < 0xc0 && (modrm & 7) == 4;

	shape->operand_offset = (uint8_t)(modrm_offset + 1);
	return MIN(modrm_offset + 1 + has_index_byte, shape->size);
}

static void remember(struct decoder *decoder, const uint8_t *key, size_t length, struct shape shape)
{
	uint32_t node = 0;

	for (size_t i = 0; i + 1 < length; i++) {
		if (!decoder->nodes.items[node].next[key[i]]) {
			decoder->nodes.items[node].next[key[i]] = (uint32_t)decoder->nodes.count;
			vector_push(&decoder->nodes, (struct shape_node){ 0 });
		}
		node = decoder->nodes.items[node].next[key[i]];
	}
	if (decoder->nodes.items[node].next[key[length - 1]])
		return;
	decoder->nodes.items[node].next[key[length - 1]] =
		IS_SHAPE | (uint32_t)decoder->shapes.count;
	vector_push(&decoder->shapes, shape);
}

bool decoder_learn(struct decoder *decoder, const uint8_t *bytes, size_t available,
		   struct shape *shape)
{
	struct disassembler *disassembler = decoder->disassembler;
	const uint8_t *next = bytes;
	uint64_t address = 0;

	if (decode_extension(bytes, available, shape))
		return true;
	if (!cs_disasm_iter(disassembler->capstone, &next, &available, &address,
			    disassembler->scratch))
		return false;

	size_t key_length = describe(disassembler->scratch, shape);

	describe_writes(disassembler, shape);
	remember(decoder, bytes, key_length, *shape);
	return true;
}

unsigned shape_red_zone_depth(struct shape shape, const uint8_t *bytes)
{
	/* LLVM's fence, `lock orl $0, -n(%rsp)`, keeps nothing there. */
	static const uint8_t fence[] = { 0xf0, 0x83, 0x4c, 0x24 };
	const int32_t red_zone = 128;

	if (!(shape.flags & ON_STACK) ||
	    (shape.size == 6 && memcmp(bytes, fence, sizeof(fence)) == 0 && !bytes[5]))
		return 0;

	/* The ModRM byte says how long the displacement after the index byte is. */
	const uint8_t *modrm = bytes + shape.operand_offset - 1;
	int32_t displacement = 0;

	if (*modrm >= 0x80)
		memcpy(&displacement, modrm + 2, sizeof(displacement));
	else if (*modrm >= 0x40 && modrm[2] >= 0x80)
		displacement = modrm[2] - 0x100;
	return displacement < 0 && displacement >= -red_zone ? (unsigned)-displacement : 0;
}

uint64_t shape_absolute(struct shape shape, const uint8_t *bytes)
{
	bool is_movabs = shape.size == 10 && (bytes[0] & 0xf8) == 0x48 && (bytes[1] & 0xf8) == 0xb8;
	uint64_t number = 0;

	if (is_movabs)
		memcpy(&number, bytes + 2, 8);
	else if (shape.size > 4 && !(shape.flags & HAS_TARGET) &&
		 shape.size - shape.operand_offset >= (shape.flags & PC_RELATIVE ? 8 : 4))
		memcpy(&number, bytes + shape.size - 4, 4);
	return number;
}
