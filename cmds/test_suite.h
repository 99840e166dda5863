/* Gives each package a trace of its own, where go test runs several with one -d. */
#pragma once

#include "utils/recording/recorder/record.h"

/* Changes the trace's directory if the program is such a package's test. */
bool test_suite_join(struct record_options *options, struct error *error);
