/*
 * Linked into gccgo programs, in place of libgo's own. libgo takes a backtrace when a goroutine
 * starts a thread. That happens in most runs but not all, traced or not, and then costs 0.2 s of
 * loading libgo's debug information.
 */
__attribute__((no_instrument_function)) int runtime_callers(void)
{
	return 0;
}
