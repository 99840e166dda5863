/* --with-syms, which every command takes. */
#pragma once

#include "cmds/command.h"

/* Before the command runs. Refuses a folder that cannot be read. */
bool with_syms_begin(const struct invocation *invocation, struct error *error);

/* After it has run: says if the folder was of no use. */
void with_syms_end(void);
