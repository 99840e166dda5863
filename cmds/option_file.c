/* Reads the words of an --opt-file. */
#include "cmds/option_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "utils/base/buffer.h"

enum {
	MAX_FILE_SIZE = 16 << 20
};

/* Returns what follows the word, or NULL if a quote is left open. */
static const char *read_word(const char *text, word_list *words)
{
	struct buffer word = { 0 };
	char quote = 0;

	for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else
			buffer_add_byte(&word, (uint8_t)*text);
	}
	vector_push(words, buffer_text(&word));
	return quote ? NULL : text;
}

static bool split_words(const char *text, word_list *words)
{
	while (text && *text) {
		if (isspace((unsigned char)*text))
			text++;
		else if (*text == '#')
			text = strchrnul(text, '\n');
		else
			text = read_word(text, words);
	}
	return text != NULL;
}

bool option_file_read(const char *path, word_list *words, struct error *error)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return fail(error, "cannot open the option file %s: %s", path, strerror(errno));

	char *text = xcalloc(MAX_FILE_SIZE + 1, 1);
	size_t size = fread(text, 1, MAX_FILE_SIZE, file);
	bool ok = true;

	if (ferror(file))
		ok = fail(error, "cannot read the option file %s: %s", path, strerror(errno));
	else if (size == MAX_FILE_SIZE || strlen(text) != size)
		ok = fail(error, "the option file %s is not text of under 16 MiB", path);
	else if (!split_words(text, words))
		ok = fail(error, "the option file %s has a quote that is never closed", path);
	fclose(file);
	free(text);
	return ok;
}
