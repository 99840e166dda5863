// The details of a function, or of one of its stacks.

// Heights are logarithmic, so that one slow call among millions shows.
function histogram({ buckets }) {
  const [first, last] = [buckets[0].power, buckets.at(-1).power];
  const most = Math.max(...buckets.map((bucket) => bucket.count));
  const startOf = (power) => formatTime(power && 2 ** power);
  const bars = Array.from({ length: last - first + 1 }, (_, offset) => {
    const power = first + offset;
    const count = buckets.find((bucket) => bucket.power === power)?.count ?? 0;
    const isLabelled =
      count && (power === last || last - first < 7 || (count === most && last - power > 2));
    const column = element(
      "div",
      "",
      element("span", "", isLabelled ? formatCount(count) : ""),
      element("i"),
    );

    column.title = `${counted(count, "call")} from ${startOf(power)} to ${startOf(power + 1)}`;
    column.lastChild.style.height = `${count && 6 + (38 * Math.log(count)) / Math.log(Math.max(most, 2))}px`;
    return column;
  });

  return [
    heading("Calls by duration, on log scales"),
    element("div", "histogram", bars),
    element(
      "div",
      "histogram-axis quiet",
      element("span", "", startOf(first)),
      element("span", "", startOf(last + 1)),
    ),
  ];
}

function neighbours(subject, label, ownEnd, otherEnd) {
  const { key, format, label: measure } = MEASURES[0];
  const field = key === "allCalls" ? "calls" : key;
  const edges = trace.edges
    .filter((edge) => edge[ownEnd] === subject.name)
    .sort((a, b) => b[field] - a[field]);
  const rowOf = (edge) => {
    const other = edge[otherEnd] && trace.functionNamed(edge[otherEnd]);

    return element(
      "p",
      "neighbour",
      trace.isTimed && element("span", "", format(edge[field])),
      quiet(`${formatCount(edge.calls)}\u00d7`),
      element("span", "code", other ? linkTo(other) : quiet("no traced caller")),
    );
  };

  return [
    Object.assign(
      element(
        "div",
        "",
        element("h3", "", label, edges.length && quiet(` by ${measure.toLowerCase()}`)),
        someOf(edges, FIRST_NEIGHBOURS, rowOf),
        !edges.length && !trace.omission("edges") && nothing("None that is traced."),
        trace.omission("edges") && nothing("The briefest may have been left out."),
      ),
      { id: label.toLowerCase() },
    ),
  ];
}

function slowestOf(subject) {
  const rows = subject.slowest.map((call) =>
    element(
      "p",
      "line",
      element("b", "", `${formatDuration(call)} `),
      linkTo(call, cutTo(callText(call), 200)),
      trace.explanations.has(call) && quiet(" with its cause"),
    ),
  );
  const reason = subject.name.startsWith("linux:")
    ? "This row is for waits, not calls."
    : "None fitted on this page, whose room went to slower calls. Make it with -F and this function to see them.";

  return [
    Object.assign(
      element(
        "div",
        "",
        heading(
          subject.calls > 1 ? `Slowest of its ${counted(subject.calls, "call")}` : "Its call",
        ),
        rows.length ? rows : nothing(reason),
      ),
      { id: "slowest" },
    ),
  ];
}

function describeFunction(subject) {
  const figures = FIGURE_COLUMNS.flatMap((column) => [
    quiet(column.heading),
    element("span", "", formatFigure(subject, column)),
  ]);

  return [
    title(subject.name),
    buttons(
      trace.isTimed &&
        state.view !== "timeline" &&
        button("Timeline", () => showIn("timeline", subject)),
      state.view !== "flame" && button("Flame graph", () => showIn("flame", subject)),
      state.view !== "functions" && button("Table", () => showIn("functions", subject)),
    ),
    facts(["Source", sourceOf(subject)]),
    element("div", "figures", figures),
    subject.slowest.some(isCutByPeriod) &&
      nothing("These figures count only the period shown. The calls below are whole."),
    ...(subject.buckets.length && trace.isTimed && subject.calls > 1 ? histogram(subject) : []),
    ...(trace.isTimed ? slowestOf(subject) : []),
    ...neighbours(subject, "Callers", "callee", "caller"),
    ...neighbours(subject, "Callees", "caller", "callee"),
    ...(subject.samples ? [heading("Where its own time goes"), ...passage(subject.samples)] : []),
  ];
}

function describeStack(stack) {
  const [all] = trace.stacks;
  const timeOf = (key, self) =>
    `${formatTime(stack[key])} (${formatShare(stack[key], all[key])}), ${formatTime(stack[self])} of it its own`;

  return [
    title(stack.function.name),
    buttons(
      stack.function.index !== undefined && button("Its function", () => select(stack.function)),
    ),
    facts(
      ["Calls", formatCount(stack.caller ? stack.calls : stack.allCalls)],
      ["Running", trace.isTimed && trace.hasWaits && timeOf("running", "selfRunning")],
      ["Total", trace.isTimed && timeOf("total", "self")],
      ["Source", sourceOf(stack.function)],
    ),
    ...stackOf(callersOf(stack).slice(0, -1)),
  ];
}
