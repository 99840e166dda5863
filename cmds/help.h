/* Help, written from the command and option tables. */
#pragma once

#include <stdio.h>

#include "cmds/command.h"

/* With NULL, the list of commands. */
void help_print(const struct command *command, FILE *stream);
