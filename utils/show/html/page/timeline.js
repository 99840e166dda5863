// The timeline's answers to the pointer and to keys.

const DRAG_THRESHOLD = 4;
// An item that is picked elsewhere is zoomed to if it has less of the period than this.
const LEAST_VISIBLE_SHARE = 0.02;

// The changes of state that bring an item into sight.
function revealing(item) {
  const { from, to } = shownPeriod();

  if (item.end === undefined) return { scroll: undefined };
  return overlap(item, from, to) < (to - from) * LEAST_VISIBLE_SHARE
    ? framing(item)
    : { scroll: undefined };
}

function showRequest(call) {
  go({ view: "timeline", request: call, pick: call, mark: undefined, lanes: "", ...framing(call) });
  byId("request").focus();
}

const pinning = (lane) => ({
  pinned: toggled(state.pinned, lane),
  hidden: state.hidden.filter((one) => one !== lane),
});
const unfolding = (lane) => ({ unfolded: toggled(state.unfolded, lane) });

function hiding(lane) {
  const isHidden = state.hidden.includes(lane);

  return {
    hidden: toggled(state.hidden, lane),
    pinned: state.pinned.filter((one) => one !== lane),
    pick: isHidden ? state.pick : undefined,
  };
}

class Timeline {
  constructor() {
    this.noun = ["match", "matches"];
    this.scroller = byId("lanes");
    this.focusTarget = byId("timeline");
    this.sheet = new Sheet(this.focusTarget, (item) => this.describe(item));
    this.request = new RequestView();
    this.listenToPointer(this.sheet.canvas);
    this.listenToWheel(this.sheet.canvas);
    this.listenToKeys(this.sheet.canvas);
    this.listenToControls();
  }

  found() {
    const lanes = state.request && new Set(this.request.tree?.lanes);
    const { start, end } = state.request ?? {};

    return lanes
      ? search.matchingSpans.filter(
          (item) => lanes.has(item.lane) && item.end >= start && item.start <= end,
        )
      : search.matchingSpans;
  }

  describe(item) {
    if (item.kind === "fold") return ["Unfold this lane"];
    if (item.kind === "lane") return [titleOf(item), `lived ${formatTime(item.end - item.start)}`];
    return [
      titleOf(item),
      `${formatDuration(item)}, from ${formatMoment(item.start)}`,
      item.remark,
    ];
  }

  listenToPointer(canvas) {
    let drag = null;

    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      drag = { x: event.clientX, y: event.clientY, scroll: this.scroll, ...shownPeriod() };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return;

      const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
      const time = right / this.drawing.scale;

      this.isDragged ||= Math.hypot(right, down) >= DRAG_THRESHOLD;
      if (this.isDragged)
        adjust({
          ...shownPeriod({ from: drag.from - time, to: drag.to - time }),
          scroll: drag.scroll - down,
        });
    });
    for (const type of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(type, (event) => {
        this.wasDragged = this.isDragged;
        this.isDragged = false;
        if (this.wasDragged) this.move(adjust, {}, event.offsetY);
        drag = null;
      });
    }
    canvas.addEventListener("click", (event) => {
      if (!this.wasDragged && event.detail < 2) this.click(event);
    });
    // The first click may have unfolded a lane, so the second need not hit the same item.
    canvas.addEventListener("dblclick", (event) => {
      if (this.clicked?.end !== undefined)
        this.move(go, { ...framing(this.clicked), pick: this.clicked }, event.offsetY);
      else if (event.offsetX > LABEL_WIDTH) this.zoom(go, 1 / 4, event);
    });
  }

  click(event) {
    const item = this.sheet.itemAt(event);

    this.clicked = item;
    if (item?.kind === "fold") this.move(go, unfolding(item.lane), event.offsetY);
    else if (item) this.move(go, { pick: item }, event.offsetY);
  }

  listenToWheel(canvas) {
    canvas.addEventListener(
      "wheel",
      (event) => {
        const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;

        if (event.ctrlKey || event.metaKey)
          this.zoom(adjust, 2 ** clamp(event.deltaY / 150, -1, 1), event);
        else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
          this.pan(sideways / this.sheet.width);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
    this.scroller.addEventListener("scroll", () => {
      if (this.scroller.offsetParent && Math.abs(this.scroller.scrollTop - this.scroll) >= 1)
        adjust({ scroll: this.scroller.scrollTop });
    });
  }

  listenToKeys(canvas) {
    const withLane = (change) => () =>
      laneOf(state.pick) && this.move(go, change(laneOf(state.pick)));

    onKeys(canvas, {
      ArrowLeft: () => this.pick(this.beside(-1)),
      ArrowRight: () => this.pick(this.beside(1)),
      ArrowUp: () => this.pick(this.above()),
      ArrowDown: () => this.pick(this.below()),
      PageUp: () => this.pick(this.laneBeside(-1)),
      PageDown: () => this.pick(this.laneBeside(1)),
      Enter: () => state.pick?.end !== undefined && go(framing(state.pick)),
    });
    onKeys(byId("view-timeline"), {
      w: () => this.pick(this.longestWait()),
      p: withLane(pinning),
      h: withLane(hiding),
      u: withLane(unfolding),
      "+": () => this.zoom(adjust, 1 / 2),
      "=": () => this.zoom(adjust, 1 / 2),
      "-": () => this.zoom(adjust, 2),
      0: () => this.move(go, { from: undefined, to: undefined }),
      "Shift+ArrowLeft": () => this.pan(-1 / 5),
      "Shift+ArrowRight": () => this.pan(1 / 5),
      l: () => byId("lane-search").focus(),
    });
  }

  listenToControls() {
    const box = byId("lane-search");

    byId("zoom-in").addEventListener("click", () => this.zoom(go, 1 / 2));
    byId("zoom-out").addEventListener("click", () => this.zoom(go, 2));
    byId("zoom-all").addEventListener("click", () =>
      this.move(go, { from: undefined, to: undefined }),
    );
    // After a click, the keys go on working. One that came by key has no detail.
    for (const id of ["zoom-in", "zoom-out", "zoom-all"])
      byId(id).addEventListener(
        "click",
        (event) => event.detail && this.focusTarget.focus({ preventScroll: true }),
      );
    byId("show-hidden").addEventListener("click", () =>
      go({ hidden: [], pick: state.hidden[0], scroll: undefined }),
    );
    byId("leave-request").addEventListener("click", () =>
      go({ request: undefined, scroll: undefined }),
    );
    box.addEventListener("input", () =>
      adjust({ lanes: box.value, scroll: 0, pick: laneOf(state.pick) ? undefined : state.pick }),
    );
    onKeys(box, { Enter: () => this.focusTarget.focus(), Escape: () => this.focusTarget.focus() });
  }

  // ---- Moving the pick ----

  pick(item) {
    const { from, to } = shownPeriod();
    const isInSight = item?.kind === "lane" || (item?.end >= from && item?.start <= to);
    const shift = isInSight ? 0 : item?.start - (from + to) / 2;

    if (item)
      (state.pick ? adjust : go)({
        pick: item,
        scroll: undefined,
        ...(shift ? shownPeriod({ from: from + shift, to: to + shift }) : {}),
      });
  }

  // Of those that are in sight, if any is.
  longestOf(items) {
    const { from, to } = shownPeriod();

    return items.reduce(
      (best, item) => (overlap(item, from, to) > overlap(best, from, to) ? item : best),
      items[0],
    );
  }

  longestWait() {
    const { pick } = state;

    return this.longestOf(
      laneOf(pick)?.waits.filter((wait) => wait.start < pick.end && wait.end > pick.start) ?? [],
    );
  }

  beside(step) {
    const { pick } = state;
    const row = { call: pick?.lane?.levels[pick.depth], wait: pick?.lane?.waits }[pick?.kind];

    return row ? row[row.indexOf(pick) + step] : this.below();
  }

  laneBeside(step) {
    const { slots } = this.layout;
    const own = slots.indexOf(this.layout.slotOf(laneOf(state.pick)));

    return (own < 0 ? this.layout.slotAt(this.scroll + AXIS_HEIGHT) : slots[own + step])?.lane;
  }

  above() {
    const { pick } = state;

    return pick?.kind === "call" || pick?.kind === "wait"
      ? (pick.caller ?? pick.lane)
      : this.laneBeside(-1);
  }

  below() {
    const { pick } = state;

    if (pick?.kind === "wait") return callOfWait(pick) ?? this.laneBeside(1);
    if (pick?.kind === "call") return this.longestOf(calleesOf(pick)) ?? this.laneBeside(1);
    return (
      (pick?.kind === "lane" && this.longestOf(pick.levels[0] ?? pick.waits)) || this.laneBeside(1)
    );
  }

  // ---- Moving the picture ----

  // Lanes come, go and change their height, so one is held in place: that at `y`, or the one
  // picked.
  move(step, changes, y) {
    const picked = this.layout.slotOf(laneOf(state.pick));
    const isInSight = picked?.bottom > this.scroll && picked.top < this.scroll + this.sheet.height;
    const held =
      y === undefined && isInSight
        ? picked
        : this.layout.slotAt(this.scroll + (y ?? this.layout.fixedHeight));

    this.held = held && y < this.layout.fixedHeight ? undefined : held;
    step({ ...changes, scroll: this.scroll });
  }

  zoom(step, factor, event) {
    const { from, to } = shownPeriod();
    const isPickShown = state.pick?.end >= from && state.pick.start <= to;
    let around = isPickShown
      ? (Math.max(state.pick.start, from) + Math.min(state.pick.end, to)) / 2
      : (from + to) / 2;

    if (event) around = from + Math.max(event.offsetX - LABEL_WIDTH, 0) / this.drawing.scale;
    if ((to - from) * factor < SHORTEST_PERIOD) return;
    this.move(
      step,
      shownPeriod({ from: around - (around - from) * factor, to: around + (to - around) * factor }),
      event?.offsetY,
    );
  }

  pan(share) {
    const { from, to } = shownPeriod();

    this.move(
      adjust,
      shownPeriod({ from: from + (to - from) * share, to: to + (to - from) * share }),
    );
  }

  // ---- Showing the state ----

  wantedScroll(height) {
    const { layout } = this;
    const held = this.held && layout.slotOf(this.held.lane);
    const scroll = this.scroll ?? 0;

    if (held) return state.scroll + held.top - this.held.top;
    if (state.scroll !== undefined) return state.scroll;
    if (!laneOf(state.pick) || layout.fixed.includes(layout.slotOf(laneOf(state.pick))))
      return scroll;

    const top = layout.topOf(state.pick);
    const isInSight = top >= scroll + layout.fixedHeight && top + 2 * ROW_HEIGHT <= scroll + height;

    return isInSight ? scroll : top - (height + layout.fixedHeight) / 2;
  }

  updateControls() {
    const { from, to } = shownPeriod();
    const step = (to - from) / 1000;

    byId("period").textContent = `${formatMoment(from, step)} to ${formatMoment(to, step)}`;
    byId("lane-count").textContent =
      `${formatCount(this.layout.slots.length)} of ${counted(trace.lanes.length, "lane")}`;
    byId("lane-search").value = state.lanes;
    byId("show-hidden").hidden = !state.hidden.length;
    byId("show-hidden").textContent = `Show ${formatCount(state.hidden.length)} hidden`;
    byId("leave-request").hidden = !state.request;
    if (trace.omission("lanes"))
      byId("lane-count").append(
        `; ${formatCount(trace.omission("lanes").all - trace.lanes.length)} more did not fit`,
      );
  }

  update() {
    this.request.update();

    const { clientWidth, clientHeight } = this.scroller;

    if (!this.isDragged) this.layout = new LaneLayout(clientHeight, this.request.tree?.lanes);
    this.scroll = clamp(
      this.wantedScroll(clientHeight),
      0,
      Math.max(this.layout.height - clientHeight, 0),
    );
    this.held = undefined;
    if (this.scroll !== (state.scroll ?? 0)) {
      state.scroll = this.scroll;
      address.rewrite();
    }
    byId("lanes-extent").style.height = `${Math.max(this.layout.height, clientHeight)}px`;
    this.sheet.clear(clientWidth, clientHeight);
    if (Math.abs(this.scroller.scrollTop - this.scroll) >= 1) this.scroller.scrollTop = this.scroll;
    this.drawing = new TimelineDrawing(this.sheet, this.layout, this.scroll);
    this.drawing.draw();
    this.updateControls();
  }
}
