/* Which functions of Go's runtime get which hooks. */
#include "utils/program/go/hook_rules.h"

const struct hook_rule go_hook_rules[] = {
	{ HOOK_RULE(HOOK_MODULES_CHANGED, IN_CGO_PROGRAM | WITH_FOLLOWING, "runtime.schedinit") },
	{ HOOK_RULE(HOOK_SIGNAL, IN_GO, "runtime.sigtramp"), .is_required = true },
	{ HOOK_RULE(HOOK_EXECUTE, IN_GO, "runtime.execute"), .is_required = true },
	{ HOOK_RULE(HOOK_GOROUTINE_END, IN_GO, "runtime.gdestroy", "runtime.goexit0",
		    "runtime.goexit1"),
	  .is_required = true },
	{ HOOK_RULE(HOOK_RECOVERY, IN_GC, "runtime.recovery"), .place = PLACE_GOGO,
	  .is_required = true },
	{ HOOK_RULE(HOOK_BEFORE_FORK, IN_GC, "syscall.runtime_BeforeFork") },
	{ HOOK_RULE(HOOK_EXEC, IN_GC | WITH_FOLLOWING, "syscall.runtime_AfterForkInChild") },
	{ HOOK_RULE(HOOK_EXEC, IN_GC | WITH_FOLLOWING, "syscall.runtime_BeforeExec"),
	  .place = PLACE_RETURN },
	{ HOOK_RULE(HOOK_PREEMPT_RETURN, IN_GC | WITH_ATTACH, "runtime.asyncPreempt2"),
	  .place = PLACE_RETURN },
	{ HOOK_RULE(HOOK_GO_LISTEN, IN_GC | WITH_TRIGGERS, "runtime.sigenable") },
	{ HOOK_RULE(HOOK_GO_LISTEN, IN_GCCGO | WITH_TRIGGERS, "os_1signal.signal__enable",
		    "os..z2fsignal.signal_enable") },
	{ HOOK_RULE(HOOK_GO_STOP_LISTENING, IN_GC | WITH_TRIGGERS, "runtime.sigdisable") },
	{ HOOK_RULE(HOOK_GO_STOP_LISTENING, IN_GCCGO | WITH_TRIGGERS, "os_1signal.signal__disable",
		    "os..z2fsignal.signal_disable") },
	{ HOOK_RULE(HOOK_HEAP_GROWTH, IN_GO | WITH_VALUES, "runtime.sysMapOS", "runtime.sysMap") },
	{ HOOK_RULE(HOOK_STATUS, IN_GO | WITH_EVENTS, "runtime.casgstatus") },
	{ HOOK_RULE(HOOK_CREATED, IN_GC | WITH_EVENTS, "runtime.newproc1"), .place = PLACE_RETURN },
	{ HOOK_RULE(HOOK_CREATED, IN_GCCGO | WITH_EVENTS, "runtime.makeGContext") },
	{ HOOK_RULE(HOOK_COROUTINE_SWITCH, IN_GC | WITH_EVENTS, "runtime.coroswitch_m") },
	{ HOOK_RULE(HOOK_SEMAPHORE, IN_GO | WITH_EVENTS, "runtime.semacquire1") },
	{ HOOK_RULE(HOOK_SEMAPHORE, IN_GO | WITH_EVENTS, "sync.runtime_notifyListWait",
		    "sync.runtime__notifyListWait") },
	{ HOOK_RULE(HOOK_SYSCALL_ENTER, IN_GO | WITH_EVENTS, "runtime.reentersyscall") },
	{ HOOK_RULE(HOOK_SYSCALL_ENTER, IN_GO | WITH_EVENTS, "runtime.entersyscallblock") },
	{ HOOK_RULE(HOOK_SYSCALL_EXIT, IN_GO | WITH_EVENTS, "runtime.exitsyscall") },
	{ HOOK_RULE(HOOK_STOP_WORLD, IN_GO | WITH_EVENTS, "runtime.stopTheWorldWithSema") },
	{ HOOK_RULE(HOOK_START_WORLD, IN_GO | WITH_EVENTS, "runtime.startTheWorldWithSema"),
	  .place = PLACE_RETURN },
	{ 0 },
};

const char *const go_system_calls[] = {
	"internal/runtime/syscall/linux.Syscall6",
	"internal/runtime/syscall.Syscall6",
	"runtime/internal/syscall.Syscall6",
};
const char *const older_go_system_calls[] = { "syscall.Syscall", "syscall.Syscall6",
					      "syscall.RawSyscall", "syscall.RawSyscall6",
					      "runtime/internal/syscall.Syscall6" };
