/* The options that choose which values are recorded. */
#pragma once

#include "cmds/command.h"
#include "utils/values/plan.h"

extern const struct option_group value_group;

/* What the command's value_group and --match were given. */
struct value_options given_values(const struct invocation *invocation);
