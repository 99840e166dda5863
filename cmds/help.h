/* Help, man pages and shell completion, written from the command and option tables. */
#pragma once

#include <stdio.h>

#include "cmds/command.h"

/* With NULL, each describes tracer as a whole. */
void help_print(const struct command *command, FILE *stream);
void manual_print(const struct command *command, FILE *stream);

void completion_print_bash(FILE *stream);
void completion_print_zsh(FILE *stream);

/* What help and man pages share. The caller frees the texts. */
extern const struct command overview;
char *command_usage(const struct command *command);
char *option_synopsis(const struct option_spec *option);
