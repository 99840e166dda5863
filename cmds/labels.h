/* The option that gives a trace, or an export, a label. */
#pragma once

#include "cmds/options.h"

option_store store_label; /* text_list of KEY=VALUE */
