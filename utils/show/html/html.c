/* Fills the page's markup with its style, its script and as much of the trace as fits. */
#include "utils/show/html/html.h"

#include "utils/show/html/data.h"

#define MAX_PAGE_SIZE 9500000

extern const char page_markup[], page_style[], page_script[];

static const struct page_limits usual_limits = { .functions = 20000,
						 .edges = 40000,
						 .flame_nodes = 30000,
						 .lanes = 5000,
						 .calls = 80000,
						 .detail_bytes = 3000000,
						 .waits = 20000,
						 .requests = 10000,
						 .explanations = 300,
						 .findings = 200,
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

/* The timeline gives way first. */
static void shrink(struct page_limits *limits)
{
	size_t *const quickly[] = {
		&limits->calls,	   &limits->detail_bytes, &limits->waits,
		&limits->requests, &limits->lanes,	  &limits->flame_nodes
	};
	size_t *const slowly[] = { &limits->functions, &limits->edges, &limits->explanations,
				   &limits->findings, &limits->sentences };

	for (size_t i = 0; i < COUNT_OF(quickly); i++)
		*quickly[i] = *quickly[i] * 3 / 4;
	for (size_t i = 0; i < COUNT_OF(slowly); i++)
		*slowly[i] = *slowly[i] * 7 / 8;
}

bool html_build(const struct page_source *source, struct buffer *page, struct error *error)
{
	struct page_limits limits = usual_limits;
	struct view *view = source->view;
	struct page_contents contents;
	struct buffer data = { 0 };
	bool is_summary;

	view->is_for_page = source->whole->is_for_page = true;
	if (!page_contents_gather(&contents, source, &limits, error))
		return false;
	source->add_notes(source->context);
	do {
		data.size = 0;
		is_summary = page_data_write(&contents, &limits, &data);
		shrink(&limits);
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
