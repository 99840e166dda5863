# What only assembly does. Each function in `cases` takes a number and returns one.
	.intel_syntax noprefix
.macro begin name
	.text
	.p2align 4
	.type \name, @function
\name:	.cfi_startproc
.endm
.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

begin ordinary
	lea eax, [rdi + 1000]
	ret
end ordinary

begin holds_data
	lea rax, [rip + 1f]
	and edi, 7
	movzx eax, byte ptr [rax + rdi]
	ret
1:	.byte 0x50, 0x58, 0x31, 0xc0, 0xff, 0xc0, 0x90, 0xc3
end holds_data

begin is_read
	lea eax, [rdi + 2000]
	ret
end is_read
begin reads_code
	mov eax, [rip + is_read]
	ret
end reads_code

begin returns_carry
	cmp edi, 5
	mov eax, 0
	ret
end returns_carry
begin takes_carry
	mov eax, 0
	adc eax, 7
	ret
end takes_carry
begin passes_flags
	call returns_carry
	movd xmm0, edi
	jmp 1f
1:	setc cl
	cmp edi, 3
	call takes_carry
	add al, cl
	ret
end passes_flags

begin spares_stack
	mov eax, 77
	ret
end spares_stack
begin keeps_red_zone
	mov [rsp - 16], rdi
	call spares_stack
	add eax, [rsp - 16]
	ret
end keeps_red_zone

begin has_two_entries
	inc edi
2:	lea eax, [rdi + 3000]
	ret
end has_two_entries
begin enters_another
	add edi, 1000
	jmp 2b
end enters_another

begin outer
	add edi, 1000
	.type inner, @function
inner:	lea eax, [rdi + 4000]
	ret
	.size inner, . - inner
end outer

begin has_subroutine
	call 1f
	inc eax
1:	lea eax, [rdi + 5000]
	ret
end has_subroutine

begin computes_jump
	and edi, 1
	lea rax, [rip + 1f]
	lea rcx, [rax + 2 * rdi]
	xor eax, eax
	jmp rcx
1:	inc eax
	inc eax
	ret
end computes_jump

begin jumps_by_return
	lea rax, [rip + ordinary]
	push rax
	ret
end jumps_by_return

begin jumps_through_red_zone
	lea rax, [rip + ordinary]
	mov [rsp - 8], rax
	jmp [rsp - 8]
end jumps_through_red_zone

# The planner does not read the table of a jump that it gives up on; the final check does.
begin entered_by_table
	inc edi
3:	lea eax, [rdi + 6000]
	ret
end entered_by_table
begin has_foreign_table
	lea rcx, [rip + 1f]
	movsxd rax, dword ptr [rcx]
	add rax, rcx
	jmp rax
end has_foreign_table
	.section .rodata
1:	.long 3b - 1b, 0
begin jumps_to_withdrawn
	add edi, 1000
	jmp entered_by_table
end jumps_to_withdrawn

	.data
	.globl cases
cases:	.quad ordinary, holds_data, is_read, reads_code, passes_flags, keeps_red_zone
	.quad has_two_entries, enters_another, outer, inner, has_subroutine, computes_jump
	.quad jumps_by_return, jumps_through_red_zone, entered_by_table, has_foreign_table
	.quad jumps_to_withdrawn, 0
	.section .note.GNU-stack, "", @progbits
