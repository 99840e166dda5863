// One call as a tree: its callees and waits, the goroutines that it started, and the requests that
// it sent.

// Branches with less than this share of the request's time start folded.
const UNFOLDED_SHARE = 0.02;
const DEEPEST_INDENT = 30;

// A lane's waits and offshoots, by the innermost call that they lie in, or else by the lane.
function extrasOf(lane) {
  const add = (holder, item) =>
    lane.extras.get(holder)?.push(item) ?? lane.extras.set(holder, [item]);

  if (!lane.extras) {
    lane.extras = new Map();
    for (const wait of lane.waits) add(callOfWait(wait) ?? lane, wait);
    for (const offshoot of lane.offshoots) add(callAt(lane, offshoot.askedAt) ?? lane, offshoot);
  }
  return lane.extras;
}

// The outermost calls with which a server worked on a request.
function callsServing({ server, start, lastStart, end }) {
  const serves = (call) =>
    call && call.start >= start && call.start <= lastStart && call.end <= end;

  return (server?.levels ?? []).flatMap((level) =>
    level
      .slice(
        firstPassing(level, (call) => call.start >= start),
        firstPassing(level, (call) => call.start > lastStart),
      )
      .filter((call) => serves(call) && !serves(call.caller)),
  );
}

function partsOf(item) {
  const extras = () => extrasOf(laneOf(item)).get(item) ?? [];
  let parts = [];

  if (item.kind === "call") parts = [...calleesOf(item), ...extras()];
  if (item.kind === "lane") parts = [...(item.levels[0] ?? []), ...extras()];
  if (item.kind === "request") parts = callsServing(item);
  return parts.sort((a, b) => (a.askedAt ?? a.start) - (b.askedAt ?? b.start));
}

function requestText(request) {
  if (!request.server) return `request to ${request.peer}: not followed, since ${request.doubt}`;
  return `request to ${request.peer}, served by ${laneTitle(request.server)}`;
}

class RequestTree {
  constructor(call) {
    const seen = new Set([call]);
    const nodeOf = (item, parent) => ({
      item,
      parent,
      depth: parent ? parent.depth + 1 : 0,
      isOpen: overlap(item, call.start, call.end) >= call.clocked * UNFOLDED_SHARE,
    });

    this.call = call;
    this.nodes = [nodeOf(call)];
    for (const node of this.nodes) {
      const parts = partsOf(node.item).filter((part) => !seen.has(part) && seen.add(part));
      const missing = node.item.calleeCount - parts.filter((part) => part.kind === "call").length;

      node.children = parts.map((part) => nodeOf(part, node));
      for (const child of node.children) this.nodes.push(child);
      if (missing > 0)
        node.children.push({ missing, parent: node, depth: node.depth + 1, children: [] });
    }
    // A brief call may have started the goroutine that took the time.
    for (const node of this.nodes.toReversed())
      if (node.isOpen && node.parent) node.parent.isOpen = true;
    this.openUpTo(trace.explanations.get(call)?.verdict.call);
    this.lanes = this.findLanes();
  }

  // Its own first, and then those that it waited for.
  findLanes() {
    const items = this.nodes.map((node) => node.item);
    const named = trace.explanations.get(this.call)?.lines ?? [];

    return [
      ...new Set([
        ...items.map((item) => (item.kind === "request" ? item.server : laneOf(item))),
        ...named.map((line) => line.call?.lane),
        ...items.map((item) => item.waker),
      ]),
    ].filter(Boolean);
  }

  openUpTo(item) {
    for (let node = this.nodes.find((one) => one.item === item)?.parent; node; node = node.parent)
      node.isOpen = true;
  }

  rows() {
    const rows = [];

    for (const waiting = [this.nodes[0]]; waiting.length;) {
      const node = waiting.pop();

      rows.push(node);
      for (let i = node.isOpen ? node.children.length : 0; i--;) waiting.push(node.children[i]);
    }
    return rows;
  }
}

class RequestView {
  constructor() {
    const box = byId("request");

    this.table = new LongTable(
      box,
      (node) => this.cellsOf(node),
      (node, step) => this.choose(node, step),
    );
    onKeys(box, {
      ArrowRight: () => this.fold(this.cursor, true),
      ArrowLeft: () =>
        this.cursor?.isOpen && this.cursor.children.length
          ? this.fold(this.cursor, false)
          : this.choose(this.cursor?.parent ?? this.tree.nodes[0], adjust),
      Enter: () => state.pick?.end !== undefined && go(framing(state.pick)),
    });
  }

  choose(node, step) {
    this.cursor = node;
    this.picked = node.item?.kind === "request" ? node.item.server : node.item;
    this.picked ??= state.pick;
    step({ pick: this.picked, scroll: undefined });
  }

  fold(node, isOpen) {
    if (node) node.isOpen = isOpen;
    this.update();
  }

  spanCell(item) {
    const { call } = this.tree;
    const span = bar(overlap(item, call.start, call.end) / (call.clocked || 1));

    span.firstChild.style.marginLeft = `${clamp((100 * (item.start - call.start)) / (call.clocked || 1), 0, 99)}%`;
    if (item.kind === "wait") span.firstChild.classList.add(item.blocked ? "blocked" : "runnable");
    return element("td", "", span);
  }

  cellsOf(node) {
    const { item } = node;
    const twisty = element(
      "span",
      "twisty",
      node.children.length ? "\u25b8\u25be"[Number(node.isOpen)] : "",
    );
    const prefix = { lane: "started ", wait: "waiting: " }[item?.kind] ?? "";
    let text = `${counted(node.missing, "more call")}, not on this page`;

    if (item) text = item.kind === "request" ? requestText(item) : prefix + titleOf(item);

    const name = element("td", item?.kind === "call" ? "code" : "code quiet", twisty, text);

    name.title = text;
    name.classList.toggle("found", Boolean(item && search.marks?.(item)));
    twisty.style.marginLeft = `${Math.min(node.depth, DEEPEST_INDENT) * 12}px`;
    twisty.addEventListener("click", (event) => {
      event.stopPropagation();
      this.fold(node, !node.isOpen);
    });
    return [
      name,
      element("td", "", item && formatDuration(item)),
      item ? this.spanCell(item) : element("td"),
    ];
  }

  // Comes before the timeline's, which takes its lanes from the tree.
  update() {
    const isNew = this.tree?.call !== state.request;

    byId("request").hidden = !state.request;
    if (isNew) this.tree = state.request && new RequestTree(state.request);
    if (!this.tree) return;
    if (isNew || this.picked !== state.pick) {
      this.picked = state.pick;
      this.cursor = this.tree.nodes.find((node) => node.item === state.pick);
      this.tree.openUpTo(state.pick);
    }

    const rows = this.tree.rows();

    this.table.show(rows, rows.indexOf(this.cursor), this.cursor !== this.shownCursor);
    this.shownCursor = this.cursor;
  }
}
