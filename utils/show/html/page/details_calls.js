// The details of a call, a wait or a lane.

const DEEPEST_PART = 12;

function comparison({ parts, typicalCalls }) {
  const rowsUnder = (parent, depth) =>
    parts
      .filter((part) => part.parent === parent)
      .flatMap((part) => [
        element(
          "tr",
          "",
          element("td", "", (part.isUncertain ? UNCERTAIN : "") + formatTime(part.time)),
          typicalCalls && element("td", "quiet", part.typical ? formatTime(part.typical) : "-"),
          element(
            "td",
            "text",
            indented(
              Math.min(depth, DEEPEST_PART),
              depth ? linkTo(part.call, cutTo(part.text, 120)) : "this call",
            ),
          ),
        ),
        ...rowsUnder(part, depth + 1),
      ]);

  return (
    parts.length > 1 && [
      heading("Where its time went"),
      element(
        "table",
        "",
        element(
          "tr",
          "quiet",
          element("td", "", "Time"),
          typicalCalls && element("td", "", "Typical"),
          element("td"),
        ),
        rowsUnder(undefined, 0),
      ),
    ]
  );
}

function causeOf(call) {
  const explanation = trace.explanations.get(call);

  if (!explanation) return [];

  const { lines, verdict } = explanation;

  return [
    Object.assign(
      element(
        "div",
        "",
        heading("Why it took so long"),
        passage([verdict, ...lines.filter((line) => line !== verdict)], verdict),
      ),
      { id: "cause" },
    ),
    trace.filter &&
      !verdict.call &&
      nothing("The filters leave out the call that is named as the cause."),
    ...(comparison(explanation) || []),
  ];
}

// For a call that has no explanation.
function longestParts(call) {
  const waits = call.lane.waits.filter((wait) => wait.start < call.end && wait.end > call.start);
  const rowOf = (item) =>
    element("p", "line", `${formatDuration(item)} `, linkTo(item, cutTo(titleOf(item), 120)));
  const longest = (items) =>
    someOf(
      items.sort((a, b) => durationOf(b) - durationOf(a)).slice(0, 100),
      FIRST_NEIGHBOURS,
      rowOf,
    );
  const callees = calleesOf(call);
  const missing = call.calleeCount - callees.length;
  const unlisted = call.waiting - waits.reduce((sum, wait) => sum + wait.blocked, 0);

  return [
    waits.length && heading("Longest waits"),
    ...longest(waits),
    unlisted > call.clocked / 20 &&
      nothing(`It was blocked for ${formatTime(unlisted)} in waits that are not on this page.`),
    call.calleeCount && heading("Longest callees"),
    ...longest(callees),
    missing && nothing(`${counted(missing, "call")} that it made did not fit on this page`),
    nothing(
      `This page has causes only for the slowest calls. For this one's, run: tracer slow '${call.name}'`,
    ),
  ];
}

function describeCall(call) {
  const shown = overlap(call, trace.from, trace.to);

  return [
    title(callText(call)),
    buttons(
      showOnTimeline(call),
      state.request !== call && button("As a request", () => showRequest(call)),
      call.function.index !== undefined && button("Its function", () => select(call.function)),
    ),
    facts(
      [
        "Took",
        formatDuration(call),
        call.remark && ` (${call.remark})`,
        call.function.calls > 1 &&
          !isCutByPeriod(call) &&
          quiet(`; the median is ${formatTime(call.function.p50)}`),
      ],
      [
        "State",
        statesOf(shown - call.cost - call.waiting - call.runnable, call),
        shown < call.clocked && ", within the period shown",
      ],
      [
        "Allocated",
        call.objects && `${formatSize(call.bytes)} in ${counted(call.objects, "object")}`,
      ],
      ["Started", formatMoment(call.start), " in ", linkTo(call.lane, laneTitle(call.lane))],
      ["Started by", !call.caller && starterOf(call.lane)],
      call.cost >= call.clocked / 10 && [
        "Clocked",
        call.cost && `${formatTime(call.clocked)}, with tracer's own cost`,
      ],
      ["Source", sourceOf(call.function)],
    ),
    ...causeOf(call),
    ...(trace.explanations.has(call) ? [] : longestParts(call)),
    ...(call.details && call.details !== callText(call)
      ? [heading("Values"), element("p", "line code", call.details)]
      : []),
    call.isShortened && nothing("Its values did not fit on this page in full."),
    ...stackOf(callersOf(call)),
  ];
}

function describeWait(wait) {
  const call = callOfWait(wait);
  const frames = call ? [call, ...callersOf(call)] : [];
  const waker = wakerOf(wait);
  const where = waker?.kind === "call" ? cutTo(callText(waker), 200) : wait.wakerFunction;

  return [
    title(`Waiting: ${wait.reason}`),
    buttons(showOnTimeline(wait), waker && button("Go to the waker", () => followWait(wait))),
    facts(
      [
        "State",
        [
          wait.blocked && `${formatTime(wait.blocked)} blocked`,
          wait.runnable && `${formatTime(wait.runnable)} runnable`,
        ]
          .filter(Boolean)
          .join(", then "),
        wait.remark && ` (${wait.remark})`,
      ],
      ["Started", formatMoment(wait.start), " in ", linkTo(wait.lane, laneTitle(wait.lane))],
      ["On", wait.object],
      ["Source", wait.source],
      [
        "Woken by",
        wait.wakerLabel &&
          (waker
            ? action("", () => followWait(wait), wait.wakerLabel, where && ` in ${where}`)
            : wait.wakerLabel + (where && ` in ${where}`)),
        ` at ${formatMoment(wait.woken)}`,
      ],
    ),
    ...stackOf(frames, wait.depth - frames.length),
  ];
}

function starterOf(lane) {
  const starter = lane.parent && (callAt(lane.parent, lane.askedAt) ?? lane.parent);
  const origin =
    lane.origin.replace(/^, started by /, "") || (lane.parent && laneTitle(lane.parent));

  return origin && linkTo(starter, origin);
}

function describeLane(lane) {
  const calls = lane.levels.reduce((sum, level) => sum + level.length, 0);
  const lastCall = !lane.isFinished && callAt(lane, Math.min(lane.end, trace.to));
  const onPage = (shown, all) =>
    formatCount(all) + (shown < all ? `, of which ${formatCount(shown)} are on this page` : "");

  return [
    title(titleOf(lane)),
    buttons(
      showOnTimeline(lane),
      button(state.pinned.includes(lane) ? "Unpin" : "Pin", () => go(pinning(lane))),
      button(state.hidden.includes(lane) ? "Show" : "Hide", () => go(hiding(lane))),
      button(state.unfolded.includes(lane) ? "Fold" : "Unfold", () => go(unfolding(lane))),
    ),
    facts(
      [
        "Lived",
        `${formatTime(lane.end - lane.start)}, from ${formatMoment(lane.start)}`,
        !lane.isFinished && "; alive at the end",
      ],
      ["State", statesOf(lane.running, lane)],
      ["Started by", starterOf(lane)],
      ["Calls", onPage(calls, lane.callCount)],
      ["Waits", lane.waitCount && onPage(lane.waits.length, lane.waitCount)],
    ),
    ...stackOf(lastCall ? [lastCall, ...callersOf(lastCall)] : []),
  ];
}
