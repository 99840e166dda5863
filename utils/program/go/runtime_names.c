/* Tables of the names in Go's runtime and library. hook_rules.c has those that get hooks. */
#include "utils/program/go/runtime_names.h"

/* The runtime's side of statements that a Go programmer writes and may wait in. */
static const char *const statements[] = {
	"runtime.chansend1", "runtime.chanrecv1", "runtime.chanrecv2", "runtime.closechan",
	"runtime.selectgo",  "runtime.block",	  "runtime.gopanic",
};

bool go_runs_in_system_call(const char *symbol)
{
	static const char *const listed[] = {
		"syscall.forkAndExecInChild*", "syscall.RawSyscall*",
		"syscall.rawSyscall*",	       "syscall.rawVforkSyscall",
		"syscall.runtime_*",	       "syscall.Entersyscall",
		"syscall.Exitsyscall",	       "syscall.(*allThreadsCaller).*"
	};

	return IS_LISTED(symbol, listed);
}

bool go_call_is_ignored(const char *symbol)
{
	static const char *const listed[] = {
		"runtime.race*",	   "runtime.morestack*",    "runtime.defer*",
		"runtime.checkdefer",	   "runtime.canrecover",    "runtime.gorecover",
		"runtime.setdeferretaddr", "runtime.entersyscall*", "runtime.exitsyscall*",
		"runtime.gcWriteBarrier*"
	};

	return IS_LISTED(symbol, listed) || go_runs_in_system_call(symbol);
}

bool go_call_is_noise(const char *name, uint32_t code_flags)
{
	static const char *const helpers[] = { "__go_*", "internal/runtime/*" };

	if (!starts_with(name, "runtime."))
		return (code_flags & CODE_GENERATED) || IS_LISTED(name, helpers);

	char initial = name[strlen("runtime.")];
	bool is_exported = (initial >= 'A' && initial <= 'Z') || initial == '(';

	return !is_exported && !IS_LISTED(name, statements);
}

bool go_call_may_wait(const char *symbol)
{
	static const char *const listed[] = { "sync.Mutex.Lock",    "sync.RWMutex.Lock",
					      "sync.RWMutex.RLock", "sync.WaitGroup.Wait",
					      "sync.Cond.Wait",	    "time.Sleep" };

	return IS_LISTED(symbol, listed) || IS_LISTED(symbol, statements);
}

bool go_implements_waiting(const char *name)
{
	static const char *const listed[] = { "runtime.*", "runtime/*", "sync.*", "internal/*",
					      "time.*" };

	return IS_LISTED(name, listed);
}

bool go_locks_mutex(const char *name)
{
	static const char *const listed[] = { "sync.(*Mutex).*", "internal/sync.(*Mutex).*",
					      "sync.(*RWMutex).*", "sync.Mutex.*",
					      "sync.RWMutex.*" };

	return IS_LISTED(name, listed);
}

bool go_is_compiler_support(const char *symbol)
{
	static const char *const listed[] = {
		"runtime.panic*", "runtime.morestack*", "runtime.race*", "runtime.goPanic*", "__*",
		"_Unwind_*"
	};

	return IS_LISTED(symbol, listed);
}

bool go_starts_system_goroutine(const char *name)
{
	return starts_with(name, "runtime.") && strcmp(name, "runtime.corostart") != 0;
}

bool go_traceback_hides(const char *name)
{
	size_t length = strlen("runtime.");

	return starts_with(name, "runtime.") && (name[length] < 'A' || name[length] > 'Z') &&
	       strcmp(name, "runtime.gopanic") != 0;
}

uint32_t libgo_c_symbol_flags(const char *symbol)
{
	static const char *const start_up[] = { "main", "__wrap_pthread_create" };
	static const char *const runtime[] = { "__go_*", "__gccgo_*", "runtime_*" };

	if (!strcmp(symbol, GCCGO_INITIALISES_MAIN))
		return CODE_GENERATED;
	if (IS_LISTED(symbol, start_up))
		return CODE_GENERATED | CODE_RUNTIME;
	return IS_LISTED(symbol, runtime) ? CODE_RUNTIME : 0;
}

bool go_wait_is_for_network(const char *reason)
{
	return !strcmp(reason, "IO wait");
}

bool go_wait_is_for_lock(const char *reason)
{
	static const char *const listed[] = { "sync.*", "semacquire" };

	return IS_LISTED(reason, listed);
}

bool go_wait_is_for_mutex(const char *reason)
{
	static const char *const listed[] = { "sync.Mutex.*", "sync.RWMutex.*" };

	return IS_LISTED(reason, listed);
}

bool go_wait_is_for_goroutine(const char *reason)
{
	static const char *const listed[] = { "chan *", "select*", "coroutine" };

	return go_wait_is_for_lock(reason) || IS_LISTED(reason, listed);
}

bool go_wait_may_time_out(const char *reason)
{
	static const char *const listed[] = { "sleep", "select", "chan receive", "IO wait" };

	return IS_LISTED(reason, listed);
}

enum go_call_out go_call_out_from(const char *symbol)
{
	if (!strcmp(symbol, "runtime.cgocall"))
		return GO_CALLS_C;
	/* Such a thread's goroutine is made as if it were about to end. */
	return !strcmp(symbol, "runtime.goexit") ? GO_RETURNS_TO_C : GO_CALLS_KERNEL;
}

const char *go_c_function_of(const char *symbol)
{
	const char *last = strrchr(symbol, '.');

	if (!last || last[1] != '_')
		return NULL;
	if (!strcmp(last, "._Cfunc__CMalloc"))
		return "malloc";
	/* The second kind also returns errno. */
	if (starts_with(last, "._Cfunc_") || starts_with(last, "._C2func_"))
		return strchr(last + 2, '_') + 1;
	return NULL;
}

bool go_starts_collector(const char *name)
{
	static const char *const listed[] = { "runtime.gcBgMark*", "runtime.bgsweep",
					      "runtime.bgscavenge", "runtime.forcegchelper",
					      "runtime.gcenable*" };

	return IS_LISTED(name, listed);
}

bool go_initialises_package(const char *name)
{
	const char *package_end = strchr(strrchr(name, '/') ? strrchr(name, '/') : name, '.');
	const char *last = package_end ? strstr(package_end, ".init") : NULL;

	if (ends_with(name, "..import"))
		return true;
	if (!last || memchr(package_end, '(', (size_t)(last - package_end)))
		return false;
	last += strlen(".init");
	return !last[strspn(last, ".0123456789")] || starts_with(last, ".func");
}

bool go_makes_error(const char *name)
{
	static const char *const listed[] = { "fmt.Errorf",
					      "fmt.errorf",
					      "errors.*",
					      "github.com/pkg/errors.*",
					      "golang.org/x/xerrors.*",
					      "google.golang.org/grpc/status.Error*" };

	return IS_LISTED(name, listed);
}

bool go_synchronises(const char *name)
{
	static const char *const listed[] = { "runtime.chan*",	   "runtime.select*",
					      "runtime.closechan", "sync.*",
					      "sync/atomic.*",	   "internal/sync.*" };

	return IS_LISTED(name, listed);
}

bool go_call_depends_on_timing(const char *name)
{
	static const char *const listed[] = { "runtime.*", "runtime/*", "internal/*", "time.*",
					      "context.*", "os.Getpid", "os.Getppid" };

	return (go_synchronises(name) || IS_LISTED(name, listed)) && strcmp(name, GO_PANICS) != 0;
}

bool go_fails_test(const char *name)
{
	static const char *const methods[] = { "Fail",	 "FailNow", "Error",
					       "Errorf", "Fatal",   "Fatalf" };

	return starts_with(name, "testing.") && IS_LISTED(strrchr(name, '.') + 1, methods);
}

bool go_starts_reading_ahead(const char *name)
{
	return strcmp(name, "net/http.(*connReader).startBackgroundRead") == 0;
}

bool go_skips_test(const char *name)
{
	return starts_with(name, "testing.") && starts_with(strrchr(name, '.'), ".Skip") &&
	       !ends_with(name, ".Skipped");
}
