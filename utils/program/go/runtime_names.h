/* The names in Go's runtime and library that the rest of tracer acts on, in gc and in gccgo. */
#pragma once

#include "utils/base/text.h"
#include "utils/program/binary.h"

#define GO_CURRENT_G "runtime.g"	   /* gccgo's thread-local variable */
#define GO_GROWS_STACK "runtime.morestack" /* the start of several names */
#define GO_RESUMES_GOROUTINE "runtime.gogo"
#define GO_WAKES_ONE "runtime.ready"
#define GO_PARKS "runtime.park_m"
#define GCCGO_PARKS "runtime.park__m"
#define GO_PREEMPTS "runtime.asyncPreempt"
#define GO_TIMER_STARTS "time.goFunc"
#define GO_READS_SOCKET "net.(*netFD).Read"
#define GO_WRITES_SOCKET "net.(*netFD).Write"
#define GO_PANICS "runtime.gopanic"
#define GO_ENDS_GOROUTINE "runtime.Goexit"
#define GO_FAILS_TEST "testing.(*common).Fail"
#define GO_STARTS_MAIN "runtime.main"
#define GO_RUNS_DEFERRED "runtime.deferreturn"
#define GO_JUMPS_TO_DEFERRED "runtime.jmpdefer" /* up to Go 1.17 */
#define GO_CALLED_FROM_C "crosscall2"
#define GO_METHODS_INTERFACE "runtime.iface"
#define GCCGO_STARTS_GOROUTINE "__go_go"
#define GCCGO_INITIALISES_MAIN "__go_init_main"
#define GCCGO_MAP "runtime.hmap"
#define GCCGO_CHANNEL "__go_channel"
#define GCCGO_CLOSURE "__go_descriptor"

/* These run in a child of fork before its exec, or within a system call that the runtime times. */
bool go_runs_in_system_call(const char *symbol);

/* A callee that no probe may come near, or that the compiler calls for its own ends. */
bool go_call_is_ignored(const char *symbol);

/* A function that stands for nothing in the source: an allocation, a conversion. */
bool go_call_is_noise(const char *name, uint32_t code_flags);

/* The functions through which Go code waits most often. */
bool go_call_may_wait(const char *symbol);

/* A wait is blamed on the line that called such a function. */
bool go_implements_waiting(const char *name);

bool go_locks_mutex(const char *name);

/* What a go statement's wrapper calls, besides the function that it stands for. */
bool go_is_compiler_support(const char *symbol);

/* Whether a goroutine that starts there is one of the runtime's own. */
bool go_starts_system_goroutine(const char *name);

/* Whether Go's own tracebacks leave out a frame of this function. */
bool go_traceback_hides(const char *name);

/* CODE_* flags for the parts of gccgo's runtime that are written in C; 0 for other symbols. */
uint32_t libgo_c_symbol_flags(const char *symbol);

enum go_call_out {
	GO_CALLS_KERNEL = 1,
	GO_CALLS_C,
	GO_RETURNS_TO_C, /* from a callback on a thread that C started */
};

/* What a gc goroutine does that enters the system call state on behalf of this function. */
enum go_call_out go_call_out_from(const char *symbol);

/* The C function that this glue of cgo's calls, as in "burn"; or NULL. */
const char *go_c_function_of(const char *symbol);

/* Whether a goroutine that starts there works for the collector. */
bool go_starts_collector(const char *name);

/* These take a wait's reason, as the runtime words it. */
bool go_wait_is_for_network(const char *reason);
bool go_wait_is_for_lock(const char *reason);
bool go_wait_may_time_out(const char *reason);

/* One that says so. Before Go 1.20 only the stack tells a mutex's wait from a WaitGroup's. */
bool go_wait_is_for_mutex(const char *reason);

/* Whether only another goroutine can end it, timers' channels aside. */
bool go_wait_is_for_goroutine(const char *reason);

/* These take a function's name as it is shown. */
bool go_initialises_package(const char *name);
bool go_makes_error(const char *name); /* for its caller, as fmt.Errorf does */
bool go_synchronises(const char *name);
bool go_call_depends_on_timing(const char *name); /* in its values, or in whether it is made */
bool go_fails_test(const char *name);
bool go_skips_test(const char *name);
bool go_starts_reading_ahead(const char *name); /* on a server's connection */
