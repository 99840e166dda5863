/* The browser's main loop. It never reads calls itself, so it is always ready for a key. */
#include "utils/show/tui/tui.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/show/tui/browser.h"
#include "utils/show/tui/terminal.h"

/* A larger trace opens on its replay, which needs no pass over all of it. */
#define MAX_CALLS_FOR_GRAPH_FIRST 5000000

/* Work that ends this soon is waited for, so that the screen does not flicker. */
#define PATIENCE (40 * NS_PER_MS)
#define PROGRESS_INTERVAL_MS 100
#define NARROW_TERMINAL 120

static void note_progress(void *context, uint64_t done, uint64_t total)
{
	struct browser *browser = context;

	browser->percent_loaded = total ? (unsigned)(100 * done / total) : 0;
}

static void load_screen(void *context)
{
	struct screen *screen = ((struct browser *)context)->loading;

	screen->kind->load(screen);
}

static void add_warning(struct browser *browser, const char *sentence)
{
	text_screen_add(browser->screens[SCREEN_INFO], "warning: %s", sentence);
	browser->warnings++;
}

static void collect_loaded(struct browser *browser)
{
	if (!job_collect(&browser->loader))
		return;

	const text_list *damage = trace_damage(browser->view->trace);

	browser->loading->is_loaded = true;
	while (browser->damage_listed < damage->count)
		add_warning(browser, damage->items[browser->damage_listed++]);
}

static void keep_loading(struct browser *browser)
{
	struct screen *next = shown_screen(browser);

	collect_loaded(browser);
	for (size_t id = 0; id < SCREEN_COUNT && next->is_loaded; id++)
		next = browser->screens[id];
	if (browser->loader.is_running || next->is_loaded)
		return;
	browser->loading = next;
	browser->percent_loaded = 0;
	job_start(&browser->loader);
}

enum activity {
	IDLE,
	FETCHING, /* rows around the cursor */
	WAITING,  /* for what the last key asked for */
	WORKING,  /* on that, on this thread */
};

static enum activity advance(struct browser *browser)
{
	struct screen *screen = shown_screen(browser);

	keep_loading(browser);
	if (!screen->is_loaded)
		return WAITING;
	if (browser->awaits_focus && screen->kind->focus &&
	    !screen->kind->focus(screen, browser->subject))
		browser->message = "no call of that function is shown";
	browser->awaits_focus = false;
	if (screen->kind->update)
		screen->kind->update(screen);

	enum seek_outcome outcome = browser->seek.goal ? seek_continue(&browser->seek) : SEEK_FOUND;
	bool is_fetching = screen->kind->update && screen->kind->update(screen);

	if (outcome == SEEK_FAILED)
		browser->message =
			browser->seek.is_backward ? "not found above" : "not found below";
	if (browser->seek.goal)
		return outcome == SEEK_NEEDS_ROWS && is_fetching ? WAITING : WORKING;
	if (!is_fetching)
		return IDLE;
	return screen_has_cursor(screen) ? FETCHING : WAITING;
}

static void wait_for_bell(const struct browser *browser, uint64_t nanoseconds)
{
	eventfd_t rings;

	poll(&(struct pollfd){ .fd = browser->loader.bell, .events = POLLIN }, 1,
	     (int)(nanoseconds / NS_PER_MS) + 1);
	eventfd_read(browser->loader.bell, &rings);
}

static enum activity advance_patiently(struct browser *browser)
{
	uint64_t now, due = monotonic_time() + PATIENCE;
	enum activity activity;

	while ((activity = advance(browser)) >= WAITING && (now = monotonic_time()) < due)
		if (activity == WAITING)
			wait_for_bell(browser, due - now);
	return activity;
}

static void run(struct browser *browser)
{
	static const int timeouts[] = {
		[IDLE] = -1, [FETCHING] = -1, [WAITING] = PROGRESS_INTERVAL_MS, [WORKING] = 0
	};
	enum activity activity = advance_patiently(browser);

	while (!browser->has_quit) {
		int key = terminal_key();

		if (key != PRESSED_NOTHING) {
			browser_take_key(browser, key);
			activity = advance_patiently(browser);
			browser_draw(browser, activity != IDLE);
			continue;
		}
		browser_draw(browser, activity != IDLE);
		browser->has_quit = !terminal_wait(browser->loader.bell, timeouts[activity]);
		activity = advance(browser);
	}
}

static void create_screens(struct browser *browser, struct view *replay_view,
			   struct report_options report)
{
	struct view *view = browser->view;
	struct screen **screens = browser->screens;
	size_t count;
	const struct trace_fact *facts = trace_facts(view->trace, &count);

	if (!report.fields && terminal_width() < NARROW_TERMINAL)
		report.fields = "total,self,call";
	screens[SCREEN_GRAPH] = graph_screen_create(view);
	screens[SCREEN_REPORT] = report_screen_create(view, &report);
	screens[SCREEN_TASKS] = tasks_screen_create(view);
	screens[SCREEN_REPLAY] = replay_screen_create(replay_view, browser->loader.bell);
	screens[SCREEN_COLUMNS] = columns_screen_create();
	screens[SCREEN_INFO] = text_screen_create("Information");
	screens[SCREEN_HELP] = text_screen_create("Keys");
	keys_describe(screens[SCREEN_HELP]);
	for (size_t i = 0; i < count; i++)
		text_screen_add(screens[SCREEN_INFO], "%-20s %s", facts[i].key, facts[i].value);
	vector_for_each(caveat, trace_caveats(view->trace))
		add_warning(browser, *caveat);
}

/* A pass over the trace cannot be interrupted, and is not worth waiting long for. */
static bool stop_jobs(struct browser *browser)
{
	uint64_t now, due = monotonic_time() + PATIENCE;

	for (;;) {
		collect_loaded(browser);
		if (replay_screen_stop(browser->screens[SCREEN_REPLAY]) &&
		    !browser->loader.is_running)
			return true;
		if ((now = monotonic_time()) >= due)
			return false;
		wait_for_bell(browser, due - now);
	}
}

static void free_browser(struct browser *browser)
{
	trace_set_progress(browser->view->trace, NULL, NULL);
	for (size_t id = 0; id < SCREEN_COUNT; id++)
		browser->screens[id]->kind->free(browser->screens[id]);
	close(browser->loader.bell);
	buffer_free(&browser->search);
	buffer_free(&browser->source.contents);
	row_free(&browser->row);
	row_free(&browser->seek.row);
	free(browser);
}

enum tui_outcome tui_run(struct view *view, struct view *replay_view,
			 const struct report_options *report, struct error *error)
{
	if (!report_check_options(report, error) || !terminal_open(view->out->color, error))
		return TUI_FAILED;

	int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (bell < 0) {
		error_set(error, "cannot create an eventfd: %s; raise ulimit -n", strerror(errno));
		terminal_close();
		return TUI_FAILED;
	}

	struct browser *browser = xcalloc(1, sizeof(*browser));

	browser->view = view;
	browser->loader = (struct background_job){ load_screen, browser, bell, .is_bulky = true };
	if (trace_summary(view->trace)->calls > MAX_CALLS_FOR_GRAPH_FIRST)
		browser->shown = SCREEN_REPLAY;
	trace_set_progress(view->trace, note_progress, browser);
	trace_set_progress(replay_view->trace, NULL, NULL);
	create_screens(browser, replay_view, *report);
	run(browser);
	terminal_close();
	if (!stop_jobs(browser))
		return TUI_ABANDONED;
	free_browser(browser);
	return TUI_ENDED;
}
