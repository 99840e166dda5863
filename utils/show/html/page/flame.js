// The flame graph: calls merged by their stack, with callers above their callees, the heaviest
// first.

const NARROWEST_BOX = 1;
const ROWS_AROUND_PICK = 3;

// `self` is the part of a stack's figure that none of its callees has.
const MEASURES = [
  {
    key: "running",
    self: "selfRunning",
    label: "Running time",
    isKnown: trace.isTimed && trace.hasWaits,
    format: formatTime,
  },
  { key: "total", self: "self", label: "Total time", isKnown: trace.isTimed, format: formatTime },
  { key: "allCalls", self: "calls", label: "Calls", isKnown: true, format: formatCount },
].filter((one) => one.isKnown);

const shownMeasure = () => MEASURES.find((one) => one.key === state.width) ?? MEASURES[0];

class FlameGraph {
  constructor() {
    const menu = byId("flame-measure");

    this.noun = ["stack", "stacks"];
    this.scroller = byId("flame-box");
    this.focusTarget = byId("flame");
    this.sheet = new Sheet(this.focusTarget, (item) => this.describe(item));
    menu.append(...MEASURES.map(({ key, label }) => new Option(label, key)));
    menu.addEventListener("change", () => go({ width: menu.value }));
    byId("flame-all").addEventListener("click", () => go({ zoom: undefined }));
    this.scroller.addEventListener("scroll", () => this.draw());
    this.focusTarget.addEventListener("click", (event) => {
      const item = this.sheet.itemAt(event);
      const stack = item?.restOf ?? item;

      // The first of two clicks has moved the boxes.
      if (stack && event.detail < 2) go({ pick: stack, zoom: stack });
    });
    onKeys(this.focusTarget, {
      ArrowUp: () => this.pick((stack) => stack.caller),
      ArrowDown: () => this.pick((stack) => stack.callees[0]),
      ArrowLeft: () =>
        this.pick((stack) => stack.caller?.callees[stack.caller.callees.indexOf(stack) - 1]),
      ArrowRight: () =>
        this.pick((stack) => stack.caller?.callees[stack.caller.callees.indexOf(stack) + 1]),
      Enter: () => state.pick?.kind === "stack" && go({ zoom: state.pick }),
      0: () => go({ zoom: undefined }),
    });
  }

  found() {
    const { key } = shownMeasure();

    return trace.stacks
      .filter((stack) => stack.caller && search.marks(stack))
      .sort((a, b) => b[key] - a[key]);
  }

  // The changes of state that give a stack a box: zooming out to a caller, or in.
  revealing(stack) {
    const { key } = shownMeasure();
    const zoom = state.zoom ?? trace.stacks[0];
    const line = [stack, ...callersOf(stack)];
    const isWideUnder = (caller) => stack[key] >= caller[key] * LEAST_VISIBLE_SHARE;

    if ((line.includes(zoom) && isWideUnder(zoom)) || callersOf(zoom).includes(stack)) return {};
    return { zoom: line.findLast(isWideUnder) };
  }

  pick(neighbourOf) {
    const stack =
      state.pick?.kind === "stack" ? neighbourOf(state.pick) : (state.zoom ?? trace.stacks[0]);

    if (stack) (state.pick ? adjust : go)({ pick: stack, ...this.revealing(stack) });
  }

  describe(item) {
    const { key, format } = shownMeasure();

    if (item.restOf)
      return [`${format(item.value)} in callees that are too narrow to draw, or not on this page`];
    return [
      item.function.name,
      item.caller && counted(item.calls, "call"),
      trace.isTimed && `${formatTime(item.total)} in total`,
      trace.isTimed && trace.hasWaits && `${formatTime(item.running)} running`,
      `${formatShare(item[key], trace.stacks[0][key])} of all`,
    ];
  }

  // The zoomed stack is as wide as the graph, below every one of its callers.
  layOut(width) {
    const { key, self } = shownMeasure();
    const zoom = state.zoom ?? trace.stacks[0];
    const scale = width / (zoom[key] || 1);
    const boxes = [...callersOf(zoom).reverse(), zoom].map((item) => ({
      item,
      depth: item.depth,
      x: 0,
      width,
    }));

    if (this.sortedBy !== key)
      for (const stack of trace.stacks) stack.callees.sort((a, b) => b[key] - a[key]);
    this.sortedBy = key;
    for (let i = boxes.length - 1; i < boxes.length; i++) {
      const { item, depth } = boxes[i];
      let { x } = boxes[i];
      let value = item.restOf ? 0 : item[key] - item[self];

      for (const callee of item.callees ?? []) {
        if (callee[key] * scale < NARROWEST_BOX) break;
        boxes.push({ item: callee, depth: depth + 1, x, width: callee[key] * scale });
        x += callee[key] * scale;
        value -= callee[key];
      }
      if (value * scale >= NARROWEST_BOX)
        boxes.push({ item: { restOf: item, value }, depth: depth + 1, x, width: value * scale });
    }
    return boxes;
  }

  draw() {
    const { sheet } = this;
    const { scrollTop, clientWidth, clientHeight } = this.scroller;

    sheet.clear(clientWidth, clientHeight);
    for (const { item, depth, x, width } of this.boxes) {
      const y = depth * ROW_HEIGHT - scrollTop;

      if (y < -ROW_HEIGHT || y > clientHeight) continue;
      if (item.restOf) {
        sheet.box(item, sheet.theme.dim, () => "\u2026", x, y, width);
        continue;
      }
      sheet.box(
        item,
        item.caller ? sheet.colorFor(item, colorOf(item.function)) : sheet.theme.dim,
        (room) => fitName(item.function, room),
        x,
        y,
        width,
      );
      if (item === state.pick) sheet.outline(x, y, width, ROW_HEIGHT);
    }
  }

  // Matches within matches count once.
  describeMatches() {
    const { key } = shownMeasure();
    const isWithin = new Uint8Array(trace.stacks.length);
    let sum = 0;

    for (const stack of trace.stacks.slice(1)) {
      isWithin[stack.index] = isWithin[stack.caller.index] || search.marks(stack);
      if (isWithin[stack.index] && !isWithin[stack.caller.index]) sum += stack[key];
    }
    if (!this.found().length && search.matchingSpans.length)
      return "No name matches; the timeline finds values";
    return `The matches have ${formatShare(sum, trace.stacks[0][key])}`;
  }

  update(isNewlyShown) {
    const { scroller } = this;
    const aim = state.pick?.kind === "stack" ? state.pick : state.zoom;

    byId("flame-measure").value = shownMeasure().key;
    byId("flame-all").disabled = !state.zoom?.caller;
    byId("flame-matches").textContent = search.marks ? this.describeMatches() : "";
    this.boxes = this.layOut(scroller.clientWidth);
    byId("flame-extent").style.height =
      `${Math.max((this.boxes.at(-1).depth + 1) * ROW_HEIGHT, scroller.clientHeight)}px`;
    if (aim && (aim !== this.aim || isNewlyShown)) {
      const margin = ROWS_AROUND_PICK * ROW_HEIGHT;
      const top = aim.depth * ROW_HEIGHT - scroller.scrollTop;

      if (top < 0 || top > scroller.clientHeight - margin)
        scroller.scrollTop += top - scroller.clientHeight / 3;
    }
    this.aim = aim;
    this.draw();
  }
}
