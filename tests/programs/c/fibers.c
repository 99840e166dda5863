// Two fibers with a hand-written switch, as boost.context, libco or QEMU have.
#include <stdio.h>
#include <stdlib.h>
#define NI __attribute__((noinline))
void swap(void **from, void *to);
#ifdef __aarch64__
asm(".text\n.globl swap\nswap: stp x19,x20,[sp,-48]!; stp x21,x22,[sp,16]; stp x29,x30,[sp,32]\n"
    "mov x2,sp; str x2,[x0]; mov sp,x1; ldp x29,x30,[sp,32]; ldp x21,x22,[sp,16]\n"
    "ldp x19,x20,[sp],48; ret");
#else
asm(".text\n.globl swap\nswap: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp,(%rdi); mov %rsi,%rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; "
    "ret");
#endif
void *sp[2];
volatile int sink;
NI void leaf(void)
{
	sink++;
}
NI void yield_to(int i)
{
	swap(&sp[!i], sp[i]);
	sink++;
}
NI void pong(void)
{
	yield_to(0);
	leaf();
	sink++;
}
NI void ping(void)
{
	yield_to(1);
	leaf();
	sink++;
}
static void fiber(void)
{
	for (;;)
		pong();
}
int main(void)
{
	void **s = (void **)((char *)malloc(65536) + 65536) - 2;
	s[-1] = s[0] = fiber; /* where either machine's swap finds its return address */
	sp[1] = s - 6;
	for (int i = 0; i < 3; i++)
		ping();
	puts("ok");
}
