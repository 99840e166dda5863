// The first view: what the trace lacks, the slow calls with their causes, hotspots, errors and
// leaks.

const MAX_HOTSPOTS = 8;
const FIRST_FINDINGS = 4;

const OMITTED = {
  calls: "calls",
  details: "long values in full",
  waits: "waits",
  lanes: `${TASK_NOUN}s`,
  requests: "requests between processes",
  functions: "functions",
  edges: "pairs of caller and callee",
  stacks: "call stacks",
  errors: "origins of errors",
  leaks: `groups of ${TASK_NOUN}s alive at the end`,
  damage: "reports of damage",
  caveats: "caveats",
  notes: "notes",
};

function listNotes() {
  const parts = trace.omissions.map(
    (one) => `${formatCount(one.shown)} of ${formatCount(one.all)} ${OMITTED[one.what]}`,
  );

  return [
    ...trace.damage.map(withGroupedCounts),
    trace.filter &&
      `the page is filtered: ${trace.filter}. Its figures of calls count only what passes. Causes, leaks and the runtime's own time draw on the whole trace`,
    trace.recordingFilter && `the trace was filtered when recorded: ${trace.recordingFilter}`,
    !trace.isTimed && "the trace has no times, so the page shows only counts",
    ...trace.caveats.map(withGroupedCounts),
    parts.length &&
      `the page is a summary, whose figures count every call. It has ${parts.join(", ")}: the slow ones, ` +
        "and those that explain them. Make it with -r, -F or --goid to see a part in full",
  ].filter(Boolean);
}

const section = (id, title, remark, ...children) =>
  Object.assign(
    element("section", "", element("h2", "", title, remark && quiet(` ${remark}`)), ...children),
    { id },
  );

const nothing = (text) => element("p", "quiet", text);

class Summary {
  constructor() {
    this.focusTarget = byId("view-summary");
    this.noun = trace.isTimed ? ["match", "matches"] : ["function", "functions"];
    this.rows = new Map();
    makeRoving(this.focusTarget);
    this.focusTarget.append(
      ...[
        this.notes(),
        trace.isTimed && this.slowCalls(),
        this.hotspots(),
        element("div", "", trace.hasGoroutines && this.errors(), this.leaks()),
      ].filter(Boolean),
    );
  }

  found() {
    return trace.isTimed
      ? search.matchingSpans
      : trace.functions.filter((one) => search.marks?.(one) || one === state.mark);
  }

  row(item, className, ...children) {
    this.rows.set(
      item,
      action(`row ${className}`, () => select(item), ...children),
    );
    return this.rows.get(item);
  }

  // Each note takes one line until they are unfolded.
  notes() {
    const notes = listNotes();
    const box = element(
      "div",
      "folded",
      element(
        "ul",
        "",
        notes.map((note) => element("li", "", note)),
      ),
    );
    const label = () =>
      box.classList.contains("folded")
        ? `Read ${notes.length > 1 ? `all ${notes.length} notes` : "in full"}`
        : "Fold";
    const toggle = action(
      "",
      () => {
        box.classList.toggle("folded");
        toggle.textContent = label();
      },
      label(),
    );

    box.id = "notes";
    box.append(toggle);
    return notes.length && box;
  }

  slowCalls() {
    const rows = [...trace.explanations.values()]
      .filter((one) => one.isHeadline)
      .map(({ call, verdict, hasSoleCause }) => {
        let usual =
          call.function.calls > 1 ? `median ${formatTime(call.function.p50)}` : "its only call";

        if (isCutByPeriod(call))
          usual = `${formatTime(overlap(call, trace.from, trace.to))} in the period`;

        return this.row(
          call,
          "slow",
          element("b", "", formatDuration(call)),
          element("span", "code", callText(call)),
          quiet(usual),
          element(
            "span",
            "cause",
            hasSoleCause
              ? verdict.text
              : verdict.text.replace("Cause:", "No single cause. The largest part:"),
          ),
        );
      });

    return section(
      "slow-calls",
      "Slow calls",
      "and where their time really went",
      rows.length ? rows : nothing("There is no call."),
    );
  }

  hotspots() {
    const { key } = HOT_COLUMN;
    const sum = trace.stacks[0][{ self_running: "running", self: "total", calls: "allCalls" }[key]];
    const hottest = trace.functions
      .filter((one) => one[key])
      .sort((a, b) => b[key] - a[key])
      .slice(0, MAX_HOTSPOTS);
    const remark = {
      self_running: "by self running time",
      self: "by self time",
      calls: "by calls",
    }[key];
    const rows = hottest.map((one) =>
      this.row(
        one,
        "hot",
        element("b", "", formatFigure(one, HOT_COLUMN)),
        bar(one[key] / sum),
        element("span", "code", fitName(one, 32)),
      ),
    );
    const unseen = trace.unseenTime
      .slice(1)
      .map((line) =>
        element(
          "p",
          "quiet",
          line.text.replace(/^#\s*(\S+ \S+) {4}/, "\u2003$1 in ").replace(/^#\s*/, ""),
        ),
      );

    return section(
      "hotspots",
      "Hotspots",
      remark,
      trace.damage.length && nothing("Where records were lost, a wait may count as running."),
      rows.length
        ? rows
        : nothing(trace.callCount ? "No traced function ran." : "There is no call."),
      unseen.length && element("h3", "", "Time that has no function of its own"),
      unseen,
    );
  }

  findings(all, cellsOf) {
    const rows = all.map((one) => this.row(one, "finding", ...cellsOf(one)));

    return someOf(rows, FIRST_FINDINGS, (row) => row);
  }

  errors() {
    const rows = this.findings(trace.errors, (one) => [
      element(
        "span",
        "",
        element("b", "", counted(one.count, one.type)),
        " in ",
        element("span", "code", findingTitle(one)),
      ),
      quiet(one.lines[1].text.replace(/^[\d,]+ +/, "")),
    ]);
    let none =
      "The page has no results of calls. Record with --errors or -a to see where errors begin.";

    if (trace.hidesErrors) none = "The page was made with --no-args, which hides errors too.";
    if (trace.knowsErrors)
      none = `No recorded call ${trace.filter && "that passes the filters "}returned an error or recovered a panic.`;

    return section(
      "errors",
      "Errors",
      "by where they began",
      trace.errors.length ? rows : nothing(none),
    );
  }

  leaks() {
    const rows = this.findings(trace.leaks, (one) => [
      element(one.type === "deadlock" ? "b" : "span", "", withoutPaths(findingTitle(one))),
      quiet(withoutPaths(one.lines[1]?.text ?? "")),
    ]);

    return section(
      "leaks",
      "Alive at the end",
      "leaks and deadlocks",
      trace.leaks.length ? rows : nothing(`No ${TASK_NOUN} was left over.`),
    );
  }

  update() {
    for (const [item, row] of this.rows) row.classList.toggle("picked", item === state.pick);
  }
}
