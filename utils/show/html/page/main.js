// Builds the page, and keeps its parts in step with the state.

const VIEW_CLASSES = {
  summary: Summary,
  ...(trace.isTimed ? { timeline: Timeline } : {}),
  flame: FlameGraph,
  functions: FunctionTable,
};

// Each is built when it is first shown.
const views = {};

function viewNamed(name) {
  views[name] ??= new VIEW_CLASSES[name]();
  return views[name];
}

// Picks an item from outside the pictures, and brings it into sight in them.
function select(item, view = state.view, step = go) {
  const changes = { pick: item, view, mark: item.function === state.mark ? state.mark : undefined };

  if (item.kind === "function")
    Object.assign(changes, {
      mark: item,
      search: view === "functions" && search.marks?.(item) ? state.search : "",
    });
  if (item.kind === "stack") Object.assign(changes, viewNamed("flame").revealing(item));
  else if (laneOf(item)) Object.assign(changes, revealing(item));
  step(changes);
}

function showIn(view, item) {
  select(item, view);
  views[view].focusTarget.focus({ preventScroll: true });
}

// The moment of waking stays in sight, beside the wait.
function followWait(wait) {
  const { from, to } = shownPeriod();

  go({
    view: "timeline",
    pick: wakerOf(wait),
    ...(wait.woken >= from && wait.woken <= to ? revealing(wait) : framing(wait)),
  });
}

// For the key: from a wait to its waker, and from a call to its cause.
function followPick() {
  const culprit = trace.explanations.get(state.pick)?.verdict.call;

  if (state.pick?.waker) followWait(state.pick);
  else if (culprit) select(culprit);
}

function showMatch(steps) {
  const match = search.marks && search.next(steps);
  const view =
    state.view === "summary"
      ? Object.keys(VIEW_CLASSES).find((name) => ["timeline", "functions"].includes(name))
      : state.view;

  if (match?.kind === "function") go({ view, pick: match, mark: match });
  else if (match) select(match, view, search.found.includes(state.pick) ? adjust : go);
}

function showView(name) {
  go({ view: name });
  views[name].focusTarget.focus({ preventScroll: true });
}

function showHeading() {
  const period =
    trace.from || trace.to < trace.length
      ? ` from ${formatMoment(trace.from)} to ${formatMoment(trace.to)}`
      : ` in ${formatTime(trace.to)}`;
  const warnings = [
    trace.damage.length && "Damaged",
    trace.filter && `Filtered: ${trace.filter}`,
    trace.recordingFilter && `Recorded with ${trace.recordingFilter}`,
    trace.omission("calls") && "Not every call is on this page",
  ];

  document.title = `${trace.program} - tracer`;
  byId("program").textContent = trace.program;
  byId("totals").textContent = [
    counted(trace.callCount, "call") + (trace.isTimed ? period : ""),
    trace.recordedOn,
    trace.isTimed && !trace.isCorrected && "times as clocked",
  ]
    .filter(Boolean)
    .join(", ");
  byId("warning").textContent = byId("warning").title = warnings.filter(Boolean).join("; ");
  byId("warning").hidden = !warnings.some(Boolean);
  byId("clocked").hidden = !trace.isCorrected;
  byId("tab-timeline").hidden = !trace.isTimed;
}

const details = new Details();
let shownView;

// What had the focus may have been hidden or disabled, and keys would then go nowhere.
function hasWorkingFocus() {
  const focused = document.activeElement;

  return focused !== document.body && !focused.disabled && focused.checkVisibility();
}

function update() {
  if (!Object.hasOwn(VIEW_CLASSES, state.view)) state.view = "summary";

  const view = viewNamed(state.view);
  const hadFocus = shownView && byId("views").contains(document.activeElement);

  for (const name of Object.keys(VIEW_CLASSES)) {
    byId(`view-${name}`).hidden = name !== state.view;
    byId(`tab-${name}`).setAttribute("aria-selected", name === state.view);
  }
  if (view !== shownView && hadFocus) view.focusTarget.focus({ preventScroll: true });
  byId("tip").hidden = true;
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("unmark").hidden = !state.mark;
  byId("unmark").textContent = state.mark ? `${fitName(state.mark, 30)} \u00d7` : "";
  search.update();
  view.update(view !== shownView);
  search.showCount(search.marks ? view.found() : undefined, view.noun);
  details.update();
  shownView = view;
  if (!hasWorkingFocus()) view.focusTarget.focus({ preventScroll: true });
}

// One thing at a time.
function backOut() {
  if (byId("details").contains(document.activeElement))
    shownView.focusTarget.focus({ preventScroll: true });
  else if (state.search) go({ search: "" });
  else if (state.pick || state.mark) go({ pick: undefined, mark: undefined });
  else if (state.request) go({ request: undefined });
}

function listen() {
  const box = byId("search");
  const leaveBox = () => shownView.focusTarget.focus({ preventScroll: true });
  const keys = {
    "/": () => {
      box.focus();
      box.select();
    },
    n: () => showMatch(1),
    N: () => showMatch(-1),
    d: () => byId("details").focus(),
    c: () => state.pick && details.copy(),
    f: () => state.pick?.function?.index !== undefined && select(state.pick.function),
    g: followPick,
    r: () => state.pick?.kind === "call" && showRequest(state.pick),
    "?": () => go({ pick: undefined }),
    Backspace: () => history.state?.steps && history.back(),
    Escape: backOut,
  };

  ["summary", "timeline", "flame", "functions"].forEach((name, index) => {
    if (VIEW_CLASSES[name]) keys[index + 1] = () => showView(name);
    byId(`tab-${name}`).addEventListener("click", () => showView(name));
  });
  onKeys(document.documentElement, keys);
  onKeys(box, {
    Enter: () => showMatch(1),
    "Shift+Enter": () => showMatch(-1),
    Escape: leaveBox,
    ArrowDown: leaveBox,
  });
  box.addEventListener("input", () => (state.search ? adjust : go)({ search: box.value }));
  byId("search-next").addEventListener("click", keys.n);
  byId("search-previous").addEventListener("click", keys.N);
  byId("keys").addEventListener("click", keys["?"]);
  byId("unmark").addEventListener("click", () => go({ mark: undefined }));
  byId("warning").addEventListener("click", () => showView("summary"));
  addEventListener("statechange", update);
  addEventListener("resize", update);
  addEventListener("popstate", () => {
    address.read();
    update();
    restoreScrolls();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
}

showHeading();
listen();
address.read();
update();
shownView.focusTarget.focus({ preventScroll: true });
requestAnimationFrame(() => setTimeout(() => search.prepare()));
