/* Prints how two reports differ. */
#include "utils/show/text/report_diff.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "utils/base/text_set.h"

enum {
	COMPACT_WIDTH = 11,
	NAME_RULE_WIDTH = 20
};

/* A function in the two reports; it may be missing from one. */
struct pair {
	const struct table_row *rows[2];
};

struct diff {
	const struct table *layout;
	const struct diff_policy *policy;
	struct pair *pairs;
	size_t count;
};

bool diff_policy_parse(struct diff_policy *policy, const char *text, uint64_t sort_column,
		       struct error *error)
{
	static const struct {
		const char *name;
		size_t offset;
		bool value;
	} words[] = {
		{ "abs", offsetof(struct diff_policy, absolute), true },
		{ "no-abs", offsetof(struct diff_policy, absolute), false },
		{ "percent", offsetof(struct diff_policy, percent), true },
		{ "no-percent", offsetof(struct diff_policy, percent), false },
		{ "full", offsetof(struct diff_policy, full), true },
		{ "compact", offsetof(struct diff_policy, full), false },
	};

	if (sort_column > DIFF_DIFFERENCE)
		return fail(error, "--sort-column is 0 (base), 1 (other) or 2 (difference)");
	*policy = (struct diff_policy){ .absolute = true, .sort_column = sort_column };
	for (size_t word; text && *text;) {
		if (!field_read(FIELD_TABLE(words), &text, &word, error))
			return false;
		*(bool *)((char *)policy + words[word].offset) = words[word].value;
	}
	return true;
}

static void print_source(const struct view *view, const char *role)
{
	const char *command = trace_fact(view->trace, "cmdline");

	output_printf(view->out, "#  %s: %s", role, view->directory);
	if (command) {
		output_char(view->out, '\t');
		output_printf(view->out, "(from %s)", command);
	}
	output_char(view->out, '\n');
}

void report_diff_print_sources(struct view *const *bases, size_t count, const struct view *other)
{
	output_text(other->out, "#\n# tracer diff\n");
	for (size_t i = 0; i < count; i++)
		print_source(bases[i], "[0] base");
	print_source(other, "[1] diff");
	output_text(other->out, "#\n");
}

static uint64_t value_of(const struct pair *pair, enum diff_column side, size_t column)
{
	return pair->rows[side] ? pair->rows[side]->values[column] : 0;
}

static const struct table_row *either_row(const struct pair *pair)
{
	return pair->rows[DIFF_BASE] ? pair->rows[DIFF_BASE] : pair->rows[DIFF_OTHER];
}

static bool is_in_percent(const struct diff *diff, size_t column)
{
	return diff->policy->percent && diff->layout->columns[column].unit == UNIT_TIME;
}

static double change_of(const struct diff *diff, const struct pair *pair, size_t column)
{
	double base = (double)value_of(pair, DIFF_BASE, column);
	double change = (double)value_of(pair, DIFF_OTHER, column) - base;

	if (!is_in_percent(diff, column))
		return change;
	return base > 0 ? 100 * change / base : 0;
}

static double sort_value(const struct diff *diff, const struct pair *pair, size_t column)
{
	if (diff->policy->sort_column != DIFF_DIFFERENCE)
		return (double)value_of(pair, diff->policy->sort_column, column);

	double change = change_of(diff, pair, column);

	return diff->policy->absolute ? fabs(change) : change;
}

static int compare_pairs(const void *a, const void *b, void *context)
{
	const struct diff *diff = context;

	for (size_t i = 0; i < diff->layout->sort_key_count; i++) {
		size_t key = diff->layout->sort_keys[i];

		if (diff->layout->columns[key].unit == UNIT_NAME)
			break;

		double a_value = sort_value(diff, a, key), b_value = sort_value(diff, b, key);

		if (a_value != b_value)
			return COMPARE(b_value, a_value);
	}
	return strcmp(either_row(a)->name, either_row(b)->name);
}

static void pair_rows(struct diff *diff, const struct table *const tables[2])
{
	struct text_set names = { 0 };

	diff->pairs = xcalloc(tables[0]->row_count + tables[1]->row_count + 1, sizeof(struct pair));
	for (size_t side = 0; side < 2; side++)
		for (size_t i = 0; i < tables[side]->row_count; i++) {
			uint32_t number = text_set_add(&names, tables[side]->rows[i].name);

			diff->pairs[number - 1].rows[side] = &tables[side]->rows[i];
		}
	diff->count = names.texts.count;
	text_set_free(&names);
	qsort_r(diff->pairs, diff->count, sizeof(struct pair), compare_pairs, diff);
}

/* With the full policy, a time's difference needs more room than a count's or a percentage's. */
static bool is_wide(const struct diff *diff, size_t column)
{
	return diff->layout->columns[column].unit == UNIT_TIME && !diff->policy->percent;
}

static int column_width(const struct diff *diff, size_t column)
{
	if (!diff->policy->full)
		return COMPACT_WIDTH;
	return 3 * DURATION_WIDTH + (is_wide(diff, column) ? 5 : 2);
}

static void print_heading(const struct diff *diff, struct output *out)
{
	const struct table *layout = diff->layout;
	const char *suffix = diff->policy->full ? " (diff)" : "";

	for (size_t i = 0; i < layout->column_count; i++)
		if (table_shows(layout, i))
			output_printf(out, "   %*s%s", column_width(diff, i) - (int)strlen(suffix),
				      layout->columns[i].heading, suffix);
	output_text(out, "   Function\n");
	for (size_t i = 0; i < layout->column_count; i++)
		if (table_shows(layout, i)) {
			output_text(out, "   ");
			output_repeat(out, '=', (size_t)column_width(diff, i));
		}
	output_text(out, "   ");
	output_repeat(out, '=', NAME_RULE_WIDTH);
	output_char(out, '\n');
}

static struct short_text change_text(const struct diff *diff, const struct pair *pair,
				     size_t column)
{
	enum column_unit unit = diff->layout->columns[column].unit;
	uint64_t base = value_of(pair, DIFF_BASE, column);
	double change = change_of(diff, pair, column);
	struct short_text text = { "N/A" };

	if ((diff->layout->unknown & FIELD_BIT(column)) ||
	    (is_in_percent(diff, column) && !base && value_of(pair, DIFF_OTHER, column)))
		return text;
	if (is_in_percent(diff, column) || unit == UNIT_PERCENT)
		snprintf(text.text, sizeof(text.text), "%+.2f%%",
			 unit == UNIT_PERCENT ? change / 100 : change);
	else if (unit == UNIT_TIME)
		text = time_difference(base, value_of(pair, DIFF_OTHER, column));
	else
		snprintf(text.text, sizeof(text.text), "%+.0f", change);
	return text;
}

static void print_cell(const struct diff *diff, const struct pair *pair, size_t column,
		       struct output *out)
{
	enum column_unit unit = diff->layout->columns[column].unit;
	double change = change_of(diff, pair, column);
	int width = column_width(diff, column);

	output_text(out, "   ");
	for (size_t side = 0; side < 2 && diff->policy->full; side++) {
		if ((unit == UNIT_TIME && !pair->rows[side]) ||
		    (diff->layout->unknown & FIELD_BIT(column)))
			output_printf(out, "%*s", DURATION_WIDTH, "-");
		else
			table_print_value(out, unit, value_of(pair, side, column));
		size_t gap = unit == UNIT_TIME ? 2 : 1;

		output_repeat(out, ' ', gap);
		width -= DURATION_WIDTH + (int)gap;
	}

	const char *style = change > 0 ? STYLE_RED : STYLE_BLUE;

	output_style(out, change != 0 ? style : "");
	output_printf(out, "%*s", width, change_text(diff, pair, column).text);
	output_style(out, STYLE_PLAIN);
}

void report_diff_print(const struct table *base, const struct table *other,
		       const struct diff_policy *policy, const struct view *view)
{
	struct diff diff = { .layout = base, .policy = policy };

	pair_rows(&diff, (const struct table *[]){ base, other });
	print_heading(&diff, view->out);
	for (const struct pair *pair = diff.pairs; pair < diff.pairs + diff.count; pair++) {
		for (size_t i = 0; i < base->column_count; i++)
			if (table_shows(base, i))
				print_cell(&diff, pair, i, view->out);
		output_text(view->out, "   ");
		table_print_name(either_row(pair), view);
	}
	free(diff.pairs);
}
