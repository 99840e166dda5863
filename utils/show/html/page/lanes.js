// Decides which lanes the timeline has, and how tall each is.

const AXIS_HEIGHT = 20;
const LANE_GAP = 4;
const LEAST_LEVELS = 4;
const LEVELS_BELOW_PICK = 4;
// Where room is short, a lane takes one row if it is blocked for so much of the period, or awake
// for so little.
const BLOCKED_SHARE = 0.95;
const AWAKE_SHARE = 0.005;
const SHORTEST_PERIOD = 20;

const LANES_IN_ORDER = [...trace.lanes].sort((a, b) => a.task - b.task);

function shownPeriod(given = state) {
  const whole = Math.max(trace.to - trace.from, SHORTEST_PERIOD);
  const length = clamp((given.to ?? trace.to) - (given.from ?? trace.from), SHORTEST_PERIOD, whole);
  const from = clamp(given.from ?? trace.from, trace.from, trace.from + whole - length);

  return { from, to: from + length };
}

// The changes of state that fill the timeline with an item.
function framing(item) {
  const margin = Math.max(overlap(item, trace.from, trace.to) / 10, SHORTEST_PERIOD);

  return {
    from: Math.max(item.start - margin, trace.from),
    to: Math.min(item.end + margin, trace.to),
    scroll: undefined,
  };
}

function blockedUntil(lane, time) {
  const wait = lane.waits[firstPassing(lane.waits, (one) => one.start > time) - 1];

  return wait ? wait.blockedBefore + Math.min(wait.blocked, time - wait.start) : 0;
}

// Where its waits are not on the page, its total tells.
function blockedWithin(lane, from, to) {
  if (lane.waits.length) return blockedUntil(lane, to) - blockedUntil(lane, from);
  return (overlap(lane, from, to) * lane.waiting) / (lane.end - lane.start || 1);
}

function levelsWithin(lane, from, to) {
  return firstPassing(
    lane.levels,
    (level) => !(level[firstPassing(level, (call) => call.end >= from)]?.start <= to),
  );
}

class LaneLayout {
  // `requestLanes` stand in for all lanes, if given.
  constructor(height, requestLanes) {
    const { from, to } = shownPeriod();
    const picked = laneOf(state.pick);
    const wanted = state.lanes.trim().toLowerCase();
    const unwanted = new Set([...state.hidden, ...state.pinned]);
    const isWanted = (lane) =>
      !unwanted.has(lane) &&
      (lane === picked ||
        (lane.end >= from &&
          lane.start <= to &&
          (!wanted || `${laneTitle(lane)} ${lane.name}`.toLowerCase().includes(wanted))));
    const candidates = requestLanes ?? LANES_IN_ORDER;
    const lanes = [...state.pinned, ...candidates.filter(isWanted)];

    if (picked && !lanes.includes(picked)) lanes.push(picked);

    const isCrowded = lanes.length * LEAST_LEVELS * ROW_HEIGHT > height;

    const matchDepths = new Map(); // by lane: of its outermost match in the period

    for (const { kind, lane, depth, start, end } of search.matchingSpans)
      if (kind === "call" && end >= from && start <= to)
        matchDepths.set(lane, Math.min(depth, matchDepths.get(lane) ?? depth));
    this.slots = lanes.map((lane) => {
      const levels = levelsWithin(lane, from, to);
      const isKept =
        requestLanes ||
        lane === picked ||
        matchDepths.has(lane) ||
        state.unfolded.includes(lane) ||
        state.pinned.includes(lane);
      const blocked = blockedWithin(lane, from, to);
      const isQuiet =
        isCrowded &&
        (blocked >= (to - from) * BLOCKED_SHARE ||
          overlap(lane, from, to) - blocked < (to - from) * AWAKE_SHARE);

      return {
        lane,
        levels,
        forMatch: (matchDepths.get(lane) ?? 0) + 1,
        isIdle: !levels || (isQuiet && !isKept),
      };
    });
    this.place(height);
  }

  // Few lanes share the whole height among them.
  place(height) {
    const busy = this.slots.filter((slot) => !slot.isIdle).length;
    const usual = Math.max(
      Math.floor((height - AXIS_HEIGHT) / ROW_HEIGHT / Math.max(busy, 1)) - 2,
      LEAST_LEVELS,
    );
    let top = AXIS_HEIGHT;

    for (const slot of this.slots) {
      const { lane } = slot;
      const forPick = state.pick?.lane === lane ? (state.pick.depth ?? 0) + LEVELS_BELOW_PICK : 0;

      slot.shownLevels = Math.min(
        slot.levels,
        state.unfolded.includes(lane) ? Infinity : Math.max(usual, forPick, slot.forMatch),
      );
      if (slot.isIdle) slot.shownLevels = 0;
      slot.top = top;
      slot.callsTop = top + (lane.waits.length ? ROW_HEIGHT : 0);
      top = Math.max(
        slot.callsTop + slot.shownLevels * ROW_HEIGHT,
        top + (slot.isIdle ? 1 : 2) * ROW_HEIGHT,
      );
      slot.bottom = top += LANE_GAP;
    }
    this.height = top;
    // Pinned lanes stay in sight, for as long as they leave half of it to the rest.
    this.fixed = this.slots
      .slice(0, state.pinned.length)
      .filter((slot) => slot.bottom <= height / 2);
    this.fixedHeight = this.fixed.at(-1)?.bottom ?? AXIS_HEIGHT;
  }

  slotOf(lane) {
    return this.slots.find((slot) => slot.lane === lane);
  }

  slotAt(y) {
    return this.slots[firstPassing(this.slots, (slot) => slot.bottom > y)];
  }

  // The top of an item's row.
  topOf(item) {
    const slot = this.slotOf(laneOf(item));

    return item.kind === "call" ? slot.callsTop + item.depth * ROW_HEIGHT : slot.top;
  }
}
