// The timeline: a lane for each goroutine or thread, with its waits above its calls.

const LABEL_WIDTH = 170;
const AXIS_HEIGHT = 20;
const LANE_GAP = 5;
const FOLDED_LEVELS = 6;
const TICK_SPACING = 110;
const SHORTEST_PERIOD = 20;
const DRAG_THRESHOLD = 4;
const BLOCKED_COLOR = "#f2b8a8";
const RUNNABLE_COLOR = "#f3d577";

class Timeline {
  constructor(trace) {
    this.duration = Math.max(trace.duration, SHORTEST_PERIOD);
    this.lanes = trace.lanes.map((lane) => ({ ...lane, calls: [], waits: [], levels: 0 }));
    for (const call of trace.calls) {
      const lane = this.lanes[call.lane];

      lane.calls.push(call);
      lane.levels = Math.max(lane.levels, call.depth + 1);
    }
    for (const wait of trace.waits) this.lanes[wait.lane].waits.push(wait);
    this.ordered = [...this.lanes].sort((a, b) => a.task - b.task);
    this.scroller = byId("lanes");
    this.sheet = new Sheet(byId("timeline"), (item) => this.describe(item));
    this.listenToPointer(this.sheet.canvas);
    this.listenToControls(this.sheet.canvas);
    this.layOut();
    this.show(0, this.duration);
  }

  listenToPointer(canvas) {
    let drag = null;

    canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, from: this.from, hasMoved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.x) < DRAG_THRESHOLD)) return;
      drag.hasMoved = true;
      this.show(drag.from - (event.clientX - drag.x) / this.scale, this.period);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.hasMoved) this.choose(this.sheet.itemAt(event));
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => { drag = null; });
    canvas.addEventListener("dblclick", (event) => {
      const item = this.sheet.itemAt(event);

      if (!item) this.zoom(1 / 4, this.timeAt(event.offsetX));
      else if (!item.calls) this.frame(item);
    });
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        this.zoom(2 ** clamp(event.deltaY / 150, -1, 1), this.timeAt(event.offsetX));
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.show(this.from + event.deltaX / this.scale, this.period);
      } else {
        return;
      }
      event.preventDefault();
    }, { passive: false });
  }

  listenToControls(canvas) {
    const keys = {
      "+": () => this.zoom(1 / 2),
      "-": () => this.zoom(2),
      0: () => this.show(0, this.duration),
      ArrowLeft: () => this.show(this.from - this.period / 5, this.period),
      ArrowRight: () => this.show(this.from + this.period / 5, this.period),
    };

    canvas.addEventListener("keydown", (event) => keys[event.key]?.());
    byId("zoom-in").addEventListener("click", keys["+"]);
    byId("zoom-out").addEventListener("click", keys["-"]);
    byId("zoom-all").addEventListener("click", keys[0]);
    this.scroller.addEventListener("scroll", () => this.draw());
  }

  describe(item) {
    if (item.calls) {
      return [`${item.label}: ${item.name}`, `lived ${formatTime(item.end - item.start)}`,
        item.levels > FOLDED_LEVELS && `${item.levels} levels; a click folds or unfolds them`];
    }
    return [item.description ?? item.name,
      `${formatTime(item.end - item.start)}, from ${formatTime(item.start, 1000)}`, item.remark];
  }

  layOut() {
    let top = AXIS_HEIGHT;

    for (const lane of this.ordered) {
      lane.top = top;
      lane.callsTop = top + (lane.waits.length ? ROW_HEIGHT : 0);
      lane.shownLevels = lane.isUnfolded ? lane.levels : Math.min(lane.levels, FOLDED_LEVELS);
      top = Math.max(lane.callsTop + lane.shownLevels * ROW_HEIGHT, top + 2 * ROW_HEIGHT);
      lane.bottom = top += LANE_GAP;
    }
    byId("lanes-extent").style.height = `${top}px`;
  }

  choose(item) {
    if (item?.calls) {
      item.isUnfolded = !item.isUnfolded;
      this.layOut();
    } else {
      this.chosen = item;
      if (item?.waker >= 0) this.scrollTo(this.lanes[item.waker].top);
    }
    this.draw();
  }

  scrollTo(y) {
    const { scrollTop, clientHeight } = this.scroller;

    if (y < scrollTop + AXIS_HEIGHT || y > scrollTop + clientHeight - 2 * ROW_HEIGHT) {
      this.scroller.scrollTop = y - clientHeight / 3;
    }
  }

  // For a call that was chosen elsewhere on the page.
  reveal(call) {
    const lane = this.lanes[call.lane];

    lane.isUnfolded ||= call.depth >= FOLDED_LEVELS;
    this.layOut();
    this.chosen = call;
    this.scrollTo(lane.callsTop + call.depth * ROW_HEIGHT);
    this.scroller.parentElement.scrollIntoView({ block: "nearest" });
    this.frame(call);
  }

  frame({ start, end }) {
    this.show(start - (end - start) / 10, (end - start) * 1.2);
  }

  zoom(factor, around = this.from + this.period / 2) {
    const period = clamp(this.period * factor, SHORTEST_PERIOD, this.duration);

    this.show(around - (around - this.from) * period / this.period, period);
  }

  show(from, period) {
    this.period = clamp(period, SHORTEST_PERIOD, this.duration);
    this.from = clamp(from, 0, this.duration - this.period);
    byId("period").textContent = `${formatTime(this.period)} shown`;
    this.draw();
  }

  timeAt(x) {
    return this.from + Math.max(x - LABEL_WIDTH, 0) / this.scale;
  }

  xOf(time) {
    return LABEL_WIDTH + clamp(time - this.from, 0, this.period) * this.scale;
  }

  draw() {
    const { scrollTop, clientWidth, clientHeight } = this.scroller;

    this.scale = Math.max(clientWidth - LABEL_WIDTH, 1) / this.period;
    this.sheet.clear(clientWidth, clientHeight);
    for (const lane of this.ordered) {
      if (lane.bottom > scrollTop && lane.top < scrollTop + clientHeight) {
        this.drawLane(lane, scrollTop, clientWidth, clientHeight);
      }
    }
    if (this.chosen) this.drawChoice(this.chosen, scrollTop);
    this.drawAxis(clientWidth);
  }

  drawSpan(item, color, label, start, end, y) {
    if (end < this.from || start > this.from + this.period) return;
    this.sheet.box(item, color, label, this.xOf(start), y, this.xOf(end) - this.xOf(start));
  }

  drawLane(lane, scrollTop, width, height) {
    const { sheet } = this;
    const top = lane.top - scrollTop;
    const laneHeight = lane.bottom - lane.top;
    const fold = lane.isUnfolded ? " \u25be" : " \u25b8";

    sheet.fill(sheet.theme("shade"), this.xOf(lane.start), top,
      this.xOf(lane.end) - this.xOf(lane.start), laneHeight - LANE_GAP);
    sheet.fill(sheet.theme("rule"), 0, top + laneHeight - LANE_GAP / 2, width, 1);
    sheet.write(sheet.theme("ink"), lane.label + (lane.levels > FOLDED_LEVELS ? fold : ""),
      2, top, LABEL_WIDTH);
    sheet.write(sheet.theme("quiet"), lane.name, 2, top + ROW_HEIGHT - 3, LABEL_WIDTH);
    sheet.claim(lane, 0, top, LABEL_WIDTH, laneHeight);
    for (const wait of lane.waits) {
      if (wait.woken === wait.start || (wait.end - wait.woken) * this.scale >= 1) {
        this.drawSpan(wait, RUNNABLE_COLOR, "runnable", wait.woken, wait.end, top);
      }
      if (wait.woken > wait.start) {
        this.drawSpan(wait, BLOCKED_COLOR, wait.reason, wait.start, wait.woken, top);
      }
    }
    for (const call of lane.calls) {
      const y = lane.callsTop - scrollTop + call.depth * ROW_HEIGHT;

      if (call.depth < lane.shownLevels && y > 0 && y < height) {
        this.drawSpan(call, sheet.colorOf(call.name), call.name, call.start, call.end, y);
      }
    }
  }

  // An outline, and for a wait a line from its waker.
  drawChoice(item, scrollTop) {
    const { pen } = this.sheet;
    const lane = this.lanes[item.lane];
    const isWait = "woken" in item;
    const y = (isWait ? lane.top : lane.callsTop + item.depth * ROW_HEIGHT) - scrollTop;
    const x = this.xOf(item.start);

    if (item.end < this.from || item.start > this.from + this.period) return;
    if (!isWait && item.depth >= lane.shownLevels) return;
    pen.strokeStyle = pen.fillStyle = this.sheet.theme("accent");
    pen.lineWidth = 2;
    pen.strokeRect(x, y, this.xOf(item.end) - x, ROW_HEIGHT - 1);
    if (!(item.waker >= 0) || item.woken < this.from || item.woken > this.from + this.period) return;
    pen.beginPath();
    pen.arc(this.xOf(item.woken), this.lanes[item.waker].callsTop - scrollTop, 3, 0, 2 * Math.PI);
    pen.fill();
    pen.lineTo(this.xOf(item.woken), y);
    pen.stroke();
  }

  drawAxis(width) {
    const { sheet } = this;
    const least = Math.max(TICK_SPACING / this.scale, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((times) => times * decade).find((size) => size >= least);

    sheet.fill(sheet.theme("paper"), 0, 0, width, AXIS_HEIGHT - 2);
    sheet.claim(null, 0, 0, width, AXIS_HEIGHT - 2);
    for (let tick = Math.ceil(this.from / step); tick * step < this.from + this.period; tick++) {
      const x = this.xOf(tick * step);

      sheet.fill(sheet.theme("quiet"), x, 3, 1, AXIS_HEIGHT - 6);
      sheet.write(sheet.theme("quiet"), formatTime(tick * step, step), x + 1, 0, TICK_SPACING);
    }
  }
}
