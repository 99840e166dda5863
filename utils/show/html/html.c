/* Fills the page's markup with its style, its script and as much of the trace as fits. */
#include "utils/show/html/html.h"

#include "utils/show/html/data.h"

#define MAX_PAGE_SIZE 9500000

extern const char page_markup[], page_style[], page_script[];

static const struct page_limits usual_limits = { .functions = 3000,
						 .flame_nodes = 30000,
						 .lanes = 5000,
						 .calls = 80000,
						 .waits = 20000,
						 .slow_calls = 2000,
						 .sentences = 200 };

/* Copies the markup up to the mark, and `text` in the mark's place. Returns the rest. */
static const char *fill_in(struct buffer *page, const char *markup, const char *mark,
			   const char *text)
{
	const char *found = strstr(markup, mark);

	buffer_add(page, markup, (size_t)(found - markup));
	buffer_add_text(page, text);
	return found + strlen(mark);
}

static struct page_limits halved(struct page_limits limits)
{
	return (struct page_limits){ limits.functions / 2, limits.flame_nodes / 2,
				     limits.lanes / 2,	   limits.calls / 2,
				     limits.waits / 2,	   limits.slow_calls / 2,
				     limits.sentences / 2 };
}

bool html_build(struct view *view, struct buffer *page, struct error *error)
{
	struct page_limits limits = usual_limits;
	struct page_contents contents;
	struct buffer data = { 0 };
	bool is_summary;

	if (!page_contents_gather(&contents, view, &limits, error))
		return false;
	/* Only very long names or values make a second round necessary. */
	do {
		data.size = 0;
		is_summary = page_data_write(&contents, &limits, &data);
		limits = halved(limits);
	} while (data.size > MAX_PAGE_SIZE);

	const char *rest = fill_in(page, page_markup, "/* STYLE */", page_style);

	rest = fill_in(page, rest, "\"DATA\"", buffer_text(&data));
	rest = fill_in(page, rest, "/* SCRIPT */", page_script);
	buffer_add_text(page, rest);
	if (is_summary)
		view_note(view, "the page is a summary, and says what it leaves out; narrow it "
				"with -r, -F or --goid to see more");
	buffer_free(&data);
	page_contents_free(&contents);
	return true;
}
