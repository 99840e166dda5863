/* The options that choose which values are recorded. */
#pragma once

#include "cmds/command.h"
#include "utils/recording/capture/plan.h"

/* Fills a struct value_options. */
extern const struct option_group value_group;
