/* Reads the words of an --opt-file. */
#pragma once

#include "utils/base/error.h"
#include "utils/base/vector.h"

typedef VECTOR(char *) word_list;

/* Splits at blanks, honouring quotes; # starts a comment. The words are the caller's. */
bool option_file_read(const char *path, word_list *words, struct error *error);
