/* The columns to the left of a replay's calls. */
#pragma once

#include "utils/show/text/fields.h"
#include "utils/show/text/view.h"

enum {
	MAX_TASK_CELL = MAX_NUMBER_SIZE
};

struct replay_margin {
	struct view *view;
	field_set fields;
	size_t id_width;
	/* The task cell last written, which the next line most often repeats. */
	uint32_t cell_task, cell_tid;
	size_t cell_size;
	char cell[MAX_TASK_CELL];
	uint64_t *last_times; /* by task, for the delta column */
};

bool replay_margin_start(struct replay_margin *margin, struct view *view, const char *fields,
			 struct error *error);
void replay_margin_free(struct replay_margin *margin);

void replay_margin_print_heading(const struct replay_margin *margin);

#define NO_DURATION UINT64_MAX

/* Starts the line of a step, up to where its indentation begins. */
void replay_margin_print(struct replay_margin *margin, const struct step *step, uint64_t duration);

enum {
	MAX_USUAL_MARGIN = 3 * MAX_NUMBER_SIZE
};

/* Whether it has just the duration and the task, and so can be written by the next function. */
bool replay_margin_is_usual(const struct replay_margin *margin);
char *replay_margin_put_usual(char *at, struct replay_margin *margin, const struct step *step,
			      uint64_t duration);

/* Starts a line about a step: only its task shows, and `word` in place of a duration. */
void replay_margin_print_word(struct replay_margin *margin, const struct step *step,
			      const char *word);

void replay_margin_print_blank(const struct replay_margin *margin);
