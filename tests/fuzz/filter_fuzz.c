/* Each line of an input is a letter for a filter option, and then its value. */
#include <string.h>

#include "utils/trace/filter/filter.h"

static void ask_about_functions(const struct filter *filter, const char *odd_name)
{
	const char *const names[] = { "main", "net/http.(*T[go.shape.int]).M", "ns::operator[]",
				      odd_name };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct function_info function = { names[i], names[i], "prog", "/src/a.go",
						  .size = 40 };

		filter_needs_function(filter, &function);
		filter_marks(filter, &function);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct filter_options options = { 0 };
	const char *odd_name = "";
	text_list *lists[] = { &options.only,  &options.notrace,   &options.callers,
			       &options.hide,  &options.locations, &options.triggers,
			       &options.goids, &options.tids,	   &options.events };
	const char **texts[] = { &options.depth, &options.time,	 &options.size, &options.range,
				 &options.match, &options.trace, &odd_name };
	static const char letters[] = "FNCHLTgiE"
				      "DtZrmon";
	char *input = xstrndup((const char *)data, size), *rest = input;
	struct error error;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		size_t index = strchrnul(letters, *line) - letters;

		if (index < COUNT_OF(lists))
			vector_push(lists[index], line + 1);
		else if (index < COUNT_OF(lists) + COUNT_OF(texts))
			*texts[index - COUNT_OF(lists)] = line + 1;
	}

	struct filter *filter = filter_create(&options, &error);

	if (filter)
		ask_about_functions(filter, odd_name);
	filter_free(filter);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		vector_free(lists[i]);
	free(input);
	return 0;
}
