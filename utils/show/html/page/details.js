// The panel beside every view, which tells all that is known of what is picked.

const FIRST_FRAMES = 12;
const FIRST_NEIGHBOURS = 6;

const heading = (text) => element("h3", "", text);
const title = (...children) => element("h2", "code", ...children);
const buttons = (...all) => element("div", "buttons", ...all);
const linkTo = (item, text = titleOf(item)) =>
  item?.index === undefined ? text : action("", () => select(item), text);
const showOnTimeline = (item) =>
  state.view !== "timeline" && button("Timeline", () => showIn("timeline", item));

// Pairs of a name and what stands beside it; those that are false are left out.
function facts(...pairs) {
  return element(
    "dl",
    "",
    pairs
      .filter((pair) => pair && pair[1])
      .flatMap(([name, ...values]) => [element("dt", "", name), element("dd", "", ...values)]),
  );
}

function indented(levels, ...children) {
  const made = element("p", "line", ...children);

  made.style.marginLeft = `${levels * 8}px`;
  return made;
}

// Lines as a command prints them, which keep only the order of their indents.
function passage(lines, verdict) {
  const indents = [...new Set(lines.map((line) => line.indent))].sort((a, b) => a - b);

  return lines.map((line) => {
    const text = line.call && line.call !== state.pick ? linkTo(line.call, line.text) : line.text;

    return indented(indents.indexOf(line.indent), line === verdict ? element("b", "", text) : text);
  });
}

// Innermost first, as a traceback reads.
function stackOf(frames, missing) {
  return frames.length || missing
    ? [
        heading("Stack"),
        missing > 0 && nothing(`${counted(missing, "deeper call")} did not fit on this page`),
        ...someOf(frames, FIRST_FRAMES, (frame) =>
          element("p", "line code", linkTo(frame, cutTo(titleOf(frame), 200))),
        ),
      ]
    : [];
}

const sourceOf = (subject) =>
  subject.file && subject.file + (subject.line ? `:${subject.line}` : "");

function statesOf(running, { waiting, runnable }) {
  return (
    trace.hasWaits &&
    [
      `${formatTime(Math.max(running, 0))} running`,
      waiting && `${formatTime(waiting)} blocked`,
      runnable && `${formatTime(runnable)} runnable`,
    ]
      .filter(Boolean)
      .join(", ")
  );
}

function describeFinding(finding) {
  const { lane, time, name } = finding;
  const isError = finding.kind === "error";
  const example = isError ? callNamedAt(lane, time, name) : lane && (callAt(lane, time) ?? lane);

  return [
    title(isError && `${counted(finding.count, finding.type)} in `, findingTitle(finding)),
    ...passage(finding.lines.slice(1)),
    ...(example
      ? [
          heading(finding.count > 1 ? "One of them" : "On the timeline"),
          element("p", "line code", linkTo(example)),
        ]
      : []),
  ];
}

const DESCRIBERS = {
  call: describeCall,
  wait: describeWait,
  lane: describeLane,
  function: describeFunction,
  stack: describeStack,
  error: describeFinding,
  leak: describeFinding,
};

class Details {
  constructor() {
    this.box = byId("details");
    makeRoving(this.box);
    byId("copy").addEventListener("click", () => this.copy());
    byId("unpick").addEventListener("click", () => go({ pick: undefined, mark: undefined }));
  }

  copy() {
    const text = [...this.box.children]
      .filter((part) => !part.matches(".buttons"))
      .map((part) => part.innerText)
      .join("\n");
    const say = (word) => () => {
      byId("copy").textContent = word;
    };

    navigator.clipboard.writeText(text).then(say("Copied"), say("Select the text to copy it"));
  }

  update() {
    const { pick } = state;
    const lane = laneOf(pick);
    const shown = [
      pick,
      state.view,
      state.request,
      ...[state.pinned, state.hidden, state.unfolded].map((list) => list.includes(lane)),
    ];

    if (shown.every((part, index) => part === this.shown?.[index]) && this.shown) return;
    byId("copy").textContent = "Copy";
    byId("copy").hidden = byId("unpick").hidden = !pick;
    refill(this.box, pick ? DESCRIBERS[pick.kind](pick) : byId("help").content.cloneNode(true));
    if (pick !== this.shown?.[0]) this.box.scrollTop = 0;
    byId("spoken").textContent = pick ? titleOf(pick) : "";
    this.shown = shown;
  }
}
