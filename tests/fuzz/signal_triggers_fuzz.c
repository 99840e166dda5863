/* An input is the value of --signal. */
#include <stdlib.h>

#include "utils/base/alloc.h"
#include "utils/recording/recorder/signal_triggers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct signal_triggers triggers = { 0 };
	char *text = xstrndup((const char *)data, size);
	struct error error;

	if (signal_triggers_add(&triggers, text, &error) && !trigger_signals(&triggers))
		abort();
	if ((triggers.on & triggers.off) || ((triggers.on | triggers.off) & triggers.finish))
		abort();
	free(text);
	return 0;
}
