/* The final check must object to each kind of bad plan for this program's own code, and only then.
 */
#include "utils/recording/patch/verify.h"

#include "check.h"

/* Each function starts with four instructions of two bytes, and something leads to the third. */
#define FUNCTION(name, unwinding, rest)                                                            \
	".text; .p2align 4; .type " name ", @function\n" name ": .cfi_startproc\n" unwinding "\n"  \
	"mov %edi, %eax; inc %eax\n.L" name ": inc %eax; inc %eax\n" rest "\n"                     \
	"ret; .cfi_endproc; .size " name ", . - " name "\n"
#define CONSTANTS(text) "\n.section .rodata; .p2align 3\n" text "; .quad 0; .text\n"
#define POINTERS(text) "\n.section .data.rel.ro; .p2align 3\n" text "; .quad 0; .text\n"

// clang-format off
__asm__(FUNCTION("plain", "", "")
	FUNCTION("short_branch", "", "jz .Lshort_branch")
	FUNCTION("far_branch", "", ".fill 200, 1, 0x90; jz .Lfar_branch")
	FUNCTION("called_inside", "", "call .Lcalled_inside")
	FUNCTION("label_in_code", "", "lea .Llabel_in_code(%rip), %rax")
	FUNCTION("offsets", "", "lea 1f(%rip), %rax; jmp *%rax" CONSTANTS("1: .long .Loffsets - 1b"))
	FUNCTION("long_offsets", "", "lea 1f(%rip), %rax; 2: jmp *%rax"
		 CONSTANTS("1: .quad 2b - 1b, .Llong_offsets - 1b"))
	FUNCTION("differences", "", "lea 1f(%rip), %rax; lea 2f(%rip), %rcx; 2: jmp *%rax"
		 CONSTANTS("1: .long .Ldifferences - 2b"))
	FUNCTION("pointers", "", "lea 1f(%rip), %rax; jmp *(%rax)" POINTERS("1: .quad .Lpointers"))
	FUNCTION("landing_pad", ".cfi_lsda 0x1b, .Lsites",
		 CONSTANTS(".Lsites: .byte 0xff, 0xff, 1, 4, 0, 2, .Llanding_pad - landing_pad, 0"))
	FUNCTION("with_part", "", "jz its_part")
	FUNCTION("its_part", "", "jmp .Lwith_part")
	FUNCTION("label_in_data", "", POINTERS(".quad .Llabel_in_data"))
	FUNCTION("from_afar", "", "")
	FUNCTION("stranger", "", "jmp .Lfrom_afar")
	FUNCTION("from_nameless", "", "")
	"jmp .Lfrom_nameless\n");
// clang-format on

static const struct {
	const char *function;
	enum objection objection;
	bool needs_whole_file;
} specimens[] = {
	{ "plain", OBJECTION_NONE, false },
	{ "short_branch", OBJECTION_BRANCH, false },
	{ "far_branch", OBJECTION_BRANCH, false },
	{ "called_inside", OBJECTION_BRANCH, false },
	{ "label_in_code", OBJECTION_ADDRESS, false },
	{ "offsets", OBJECTION_TABLE, false },
	{ "long_offsets", OBJECTION_TABLE, false },
	{ "differences", OBJECTION_TABLE, false },
	{ "pointers", OBJECTION_TABLE, false },
	{ "landing_pad", OBJECTION_LANDING_PAD, false },
	{ "with_part", OBJECTION_BRANCH, false },
	{ "label_in_data", OBJECTION_ADDRESS, true },
	{ "from_afar", OBJECTION_BRANCH, true },
	{ "from_nameless", OBJECTION_BRANCH, true },
};

static struct binary *self;
static address_list exits;
static bool reads_whole_file;

static struct code_patch patch_in(const char *function, unsigned offset, unsigned size)
{
	struct binary_symbol symbol;

	CHECK(binary_find_symbol(self, function, &symbol));
	return (struct code_patch){ .address = symbol.address + offset, .size = size };
}

/* The objection to the first of two patches. The second is in another function if it has no size.
 */
static enum objection judge(struct code_patch first, struct code_patch second)
{
	struct code_patch patches[] = { first, second.size ? second : patch_in("stranger", 0, 6) };
	uint8_t *objections =
		verify_plan(&(struct finished_plan){ self, patches, 2, &exits, reads_whole_file });
	enum objection objection = objections ? objections[0] : OBJECTION_NONE;

	CHECK(second.size || !objections || !objections[1]);
	free(objections);
	return objection;
}

static enum objection judge_alone(struct code_patch patch)
{
	return judge(patch, (struct code_patch){ 0 });
}

static void check_specimens(void)
{
	for (size_t i = 0; i < COUNT_OF(specimens); i++) {
		const char *name = specimens[i].function;
		enum objection found = judge_alone(patch_in(name, 0, 6));
		/* In the whole file, a table of pointers is found by its relocations. */
		bool is_relocated = reads_whole_file && !strcmp(name, "pointers");

		if (reads_whole_file || !specimens[i].needs_whole_file)
			CHECK_THAT(found == (is_relocated ? OBJECTION_ADDRESS
							  : specimens[i].objection),
				   "%s: \"%s\"", name, objection_text(found));
		CHECK_THAT(!judge_alone(patch_in(name, 0, 4)), "%s: a patch before the target",
			   name);
		CHECK_THAT(!judge_alone(patch_in(name, 4, 4)), "%s: a patch at the target", name);
	}
}

static void check_plans(void)
{
	struct code_patch padding = patch_in("short_branch", 4, 4);

	CHECK_EQUAL(judge(patch_in("plain", 0, 6), patch_in("plain", 0, 6)), OBJECTION_OVERLAP);
	CHECK_EQUAL(judge(patch_in("plain", 0, 6), patch_in("plain", 4, 4)), OBJECTION_OVERLAP);
	CHECK_EQUAL(judge(patch_in("plain", 0, 4), patch_in("plain", 4, 4)), OBJECTION_NONE);
	CHECK_EQUAL(judge_alone(patch_in("plain", 0, 5)), OBJECTION_SPLIT_INSTRUCTION);
	CHECK_EQUAL(judge_alone(patch_in("plain", 1, 5)), OBJECTION_SPLIT_INSTRUCTION);
	padding.is_padding = true;
	CHECK_EQUAL(judge_alone(padding), OBJECTION_BRANCH);

	/* A branch that has moved is harmless, unless its trampoline still leads to the old place.
	 */
	CHECK_EQUAL(judge(patch_in("short_branch", 0, 6), patch_in("short_branch", 6, 4)),
		    OBJECTION_NONE);
	vector_push(&exits, padding.address);
	CHECK_EQUAL(judge(patch_in("short_branch", 0, 6), patch_in("short_branch", 6, 4)),
		    OBJECTION_BRANCH);
	exits.count = 0;
}

int main(void)
{
	struct error error;

	self = binary_open("/proc/self/exe", &error);
	CHECK(self);
	for (int whole = 0; whole < 2; whole++) {
		reads_whole_file = whole;
		check_specimens();
		check_plans();
	}
	vector_free(&exits);
	binary_close(self);
	return 0;
}
