// Draws the timeline: a lane for each goroutine or thread, with its waits above its calls.

const LABEL_WIDTH = 170;
const TICK_SPACING = 110;
const FAINTEST = 0.25;
const LEAST_FOR_VALUES = 10;

function callLabel(call, room) {
  if (!call.args && !call.results && !call.operation) return fitName(call.function, room);
  if (call.operation || call.function.short.length + LEAST_FOR_VALUES <= room)
    return callText(call);
  return fitName(call.function, room);
}

class TimelineDrawing {
  constructor(sheet, layout, scroll) {
    Object.assign(this, { sheet, layout, scroll }, shownPeriod());
    this.scale = Math.max(sheet.width - LABEL_WIDTH, 1) / (this.to - this.from);
  }

  xOf(time) {
    return LABEL_WIDTH + (clamp(time, this.from, this.to) - this.from) * this.scale;
  }

  shiftOf(slot) {
    return this.layout.fixed.includes(slot) ? 0 : this.scroll;
  }

  draw() {
    const { sheet, layout, scroll } = this;
    const { slots } = layout;
    const first = Math.max(
      firstPassing(slots, (slot) => slot.bottom > scroll),
      layout.fixed.length,
    );

    for (let i = first; slots[i]?.top < scroll + sheet.height; i++) this.drawLane(slots[i], scroll);
    if (!slots.length)
      sheet.write(sheet.theme.quiet, () => "No lane to show", 0, AXIS_HEIGHT, sheet.width);
    this.drawWaking();
    sheet.fill(sheet.theme.paper, 0, 0, sheet.width, layout.fixedHeight - 1);
    sheet.claim(undefined, 0, 0, sheet.width, layout.fixedHeight - 1);
    for (const slot of layout.fixed) this.drawLane(slot, 0);
    if (layout.fixed.length)
      sheet.fill(sheet.theme.quiet, 0, layout.fixedHeight - 2, sheet.width, 1);
    this.drawAxis();
  }

  drawLabel(slot, top, height) {
    const { sheet } = this;
    const { lane } = slot;
    const deeper = slot.isIdle ? 0 : slot.levels - slot.shownLevels;
    // The label of a tall lane stays in sight.
    const y = Math.min(
      Math.max(top, this.shiftOf(slot) ? this.layout.fixedHeight : 0),
      top + height - 2 * ROW_HEIGHT,
    );
    const number = (lane.program && `${cutTo(lane.program, 8)} `) + lane.label.split(" ").at(-1);

    if (laneOf(state.pick) === lane)
      sheet.fill(sheet.theme.chosen, 0, top, LABEL_WIDTH - 2, height);
    if (state.pinned.includes(lane)) sheet.fill(sheet.theme.accent, 0, top, 3, height);
    sheet.claim(lane, 0, top, LABEL_WIDTH, height);
    if (slot.isIdle) {
      sheet.write(
        sheet.theme.quiet,
        (room) => `${number} ${fitName(lane.function, room - number.length - 1)}`,
        2,
        top,
        LABEL_WIDTH - 4,
      );
      return;
    }
    sheet.write(sheet.theme.ink, () => laneTitle(lane), 2, y, LABEL_WIDTH - 4);
    sheet.write(
      sheet.theme.quiet,
      (room) => fitName(lane.function, room),
      2,
      y + ROW_HEIGHT - 3,
      LABEL_WIDTH - 4,
    );
    if (!deeper) return;
    sheet.write(
      sheet.theme.accent,
      () => `\u25be ${counted(deeper, "more level")}`,
      2,
      top + height - ROW_HEIGHT,
      LABEL_WIDTH,
    );
    sheet.claim({ kind: "fold", lane }, 0, top + height - ROW_HEIGHT, LABEL_WIDTH, ROW_HEIGHT);
  }

  drawLane(slot, shift) {
    const { sheet } = this;
    const { lane } = slot;
    const top = slot.top - shift;
    const height = slot.bottom - slot.top - LANE_GAP;

    sheet.fill(
      sheet.theme.shade,
      this.xOf(lane.start),
      top,
      this.xOf(lane.end) - this.xOf(lane.start),
      height,
    );
    sheet.fill(sheet.theme.rule, 0, top + height + LANE_GAP / 2 - 1, sheet.width, 1);
    this.drawLabel(slot, top, height);
    if (slot.isIdle)
      this.drawCalls(lane.levels[0] ?? [], top, lane.waits.length ? () => "" : callLabel);
    this.drawRow(
      lane.waits,
      top,
      (wait) => sheet.theme[wait.blocked ? "blocked" : "runnable"],
      (wait, color) => this.drawWait(wait, color, top, slot.isIdle),
    );
    for (let depth = 0; depth < slot.shownLevels; depth++) {
      this.drawCalls(lane.levels[depth], slot.callsTop - shift + depth * ROW_HEIGHT, callLabel);
    }
    if (state.pick?.lane === lane && state.pick.end >= this.from && state.pick.start <= this.to) {
      const x = this.xOf(state.pick.start);

      sheet.outline(
        x,
        this.layout.topOf(state.pick) - shift,
        this.xOf(state.pick.end) - x,
        ROW_HEIGHT,
      );
    }
  }

  drawCalls(calls, y, label) {
    this.drawRow(
      calls,
      y,
      (call) => colorOf(call.function),
      (call, color) =>
        this.drawSpan(call, color, (room) => label(call, room), call.start, call.end, y),
    );
  }

  drawSpan(item, color, spell, start, end, y) {
    if (end > this.from && start < this.to) {
      this.sheet.box(item, color, spell, this.xOf(start), y, this.xOf(end) - this.xOf(start));
    }
  }

  // An idle lane shows only its outermost calls, so its wait names the one that it is in.
  drawWait(wait, color, y, isIdle) {
    const spell = () => {
      const call = isIdle && callOfWait(wait);

      return wait.reason + (call ? ` in ${callText(call)}` : "");
    };

    if (wait.runnable * this.scale >= 1 || !wait.blocked) {
      this.drawSpan(
        wait,
        this.sheet.colorFor(wait, this.sheet.theme.runnable),
        () => "runnable",
        wait.woken,
        wait.end,
        y,
      );
    }
    if (wait.blocked) this.drawSpan(wait, color, spell, wait.start, wait.woken, y);
  }

  // Items under a pixel wide share one, as faint as they are brief, so that many do not pass for a
  // long one.
  drawRow(items, y, usualColor, drawItem) {
    const { sheet } = this;
    let pixel = null;
    const finishPixel = () => {
      sheet.pen.globalAlpha = pixel.isMatch ? 1 : clamp(pixel.cover, FAINTEST, 1);
      sheet.fill(
        sheet.colorFor(pixel.item, usualColor(pixel.item)),
        pixel.x,
        y,
        pixel.isMatch ? 2 : 1,
        ROW_HEIGHT - 1,
      );
      sheet.pen.globalAlpha = 1;
      sheet.claim(pixel.item, pixel.x, y, 2, ROW_HEIGHT);
      pixel = null;
    };

    if (y < -ROW_HEIGHT || y > sheet.height) return;
    for (
      let i = firstPassing(items, (item) => item.end >= this.from);
      items[i]?.start <= this.to;
      i++
    ) {
      const item = items[i];
      const width = (item.end - item.start) * this.scale;
      const x = Math.floor(this.xOf(item.start));

      if (pixel && pixel.x !== x) finishPixel();
      if (width >= 1) {
        drawItem(item, sheet.colorFor(item, usualColor(item)));
        continue;
      }
      pixel ??= { x, item, cover: 0, isMatch: false };
      pixel.cover += width;
      if (!pixel.isMatch && search.marks?.(item)) Object.assign(pixel, { item, isMatch: true });
    }
    if (pixel) finishPixel();
  }

  // A line from the waker of the wait that is picked.
  drawWaking() {
    const { pen, theme } = this.sheet;
    const wait = state.pick;
    const source = wait?.waker && this.layout.slotOf(wait.waker);

    if (!source || wait.woken < this.from || wait.woken > this.to) return;

    const own = this.layout.slotOf(wait.lane);
    const y = source.callsTop - this.shiftOf(source) + ROW_HEIGHT / 2;

    pen.strokeStyle = pen.fillStyle = theme.accent;
    pen.lineWidth = 2;
    pen.beginPath();
    pen.arc(this.xOf(wait.woken), y, 3, 0, 2 * Math.PI);
    pen.fill();
    pen.moveTo(this.xOf(wait.woken), y);
    pen.lineTo(this.xOf(wait.woken), own.top - this.shiftOf(own) + ROW_HEIGHT / 2);
    pen.stroke();
  }

  drawAxis() {
    const { sheet } = this;
    const least = Math.max(TICK_SPACING / this.scale, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((times) => times * decade).find((size) => size >= least);

    for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
      const x = this.xOf(tick * step);

      sheet.fill(sheet.theme.quiet, x, 3, 1, AXIS_HEIGHT - 6);
      sheet.write(sheet.theme.quiet, () => formatMoment(tick * step, step), x + 1, 0, TICK_SPACING);
    }
  }
}
