// Finds a text in names and values, or else the calls of the marked function.

function searchTextOf(item) {
  switch (item.kind) {
    case "call":
      return `${item.operation && item.name} ${callText(item, item.name)} ${item.details}`;
    case "wait":
      return `${item.reason} ${item.object} ${item.source}`;
    default:
      return item.name;
  }
}

const search = {
  marks: null, // tells whether an item matches; null while nothing is sought
  matchingSpans: [],
  found: [],

  // The first letter would otherwise pay for this.
  prepare() {
    this.spans ??= [...trace.calls, ...trace.waits].sort(byStart);
    this.texts ??= this.spans.map((item) => searchTextOf(item).toLowerCase());
  },

  findText(text) {
    const functions = new Set(
      [...trace.byName.values()].filter((one) => one.name.toLowerCase().includes(text)),
    );

    this.prepare();

    const spans = this.spans.filter((item, index) => this.texts[index].includes(text));
    const isFound = {
      call: new Uint8Array(trace.calls.length),
      wait: new Uint8Array(trace.waits.length),
    };

    for (const item of spans) isFound[item.kind][item.index] = 1;
    this.matchingSpans = spans;
    // Stacks and functions sum up all their calls, so one call's values do not make them match.
    this.marks = (item) =>
      isFound[item.kind] ? isFound[item.kind][item.index] : functions.has(item.function ?? item);
  },

  update() {
    const text = state.search.trim().toLowerCase();
    const sought = text || state.mark;

    if (sought === this.sought) return;
    this.sought = sought;
    this.marks = null;
    this.matchingSpans = [];
    if (text) {
      this.findText(text);
    } else if (sought) {
      this.marks = (item) => item.function === sought;
      this.matchingSpans = trace.calls.filter(this.marks).sort(byStart);
    }
  },

  // `found` is what the view has, in its order; undefined if there is nothing to step through.
  showCount(found, noun) {
    this.found = found ?? [];
    byId("search-steps").hidden = !found;
    if (!found) return;

    const place = found.indexOf(state.pick) + 1;

    byId("search-count").textContent =
      (place ? `${formatCount(place)} of ` : "") +
      `${formatCount(found.length)} ${noun[found.length === 1 ? 0 : 1]}` +
      (noun[0] === "match" && (trace.omission("calls") || trace.omission("details"))
        ? " on this page"
        : "");
  },

  // Wraps round at either end.
  next(steps) {
    const place = this.found.indexOf(state.pick);

    if (place >= 0) return this.found.at((place + steps) % this.found.length);

    // From a call or wait that is no match, to the nearest in time.
    const later = state.pick?.lane
      ? this.found.findIndex((item) => byStart(item, state.pick) >= 0)
      : 0;

    return this.found.at(Math.max(later, 0) - (steps < 0));
  },
};
