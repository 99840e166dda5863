// Turns the page's data into linked objects. Times are nanoseconds since the start of the trace.

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const overlap = (item, from, to) =>
  Math.max(Math.min(item.end, to) - Math.max(item.start, from), 0);
const withoutPaths = (sentence) => sentence.replace(/[\w.~%-]+\/(?=\w)/g, "");
const byStart = (a, b) => a.start - b.start || a.end - b.end;

// The index of the first item that passes a test which all later ones pass too.
function firstPassing(items, passes) {
  let low = 0;

  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;

    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// See rows.h. Each object also gets its `kind` and its `index`, by which the address names it.
function unpack(data, table, kind) {
  const { values } = data[table];
  const fields = data[table].fields.split(" ");
  const rows = Array.from({ length: values.length / fields.length }, (_, index) => ({
    kind,
    index,
  }));

  // Field by field, which is twice as quick as row by row.
  fields.forEach((field, first) => {
    const name = field.replace("$", "");

    for (let row = 0, next = first; row < rows.length; row++, next += fields.length) {
      rows[row][name] = name === field ? values[next] : data.texts[values[next]];
    }
  });
  return rows;
}

class Trace {
  constructor(data) {
    const texts = (table) => unpack(data, table).map((row) => row.text);

    this.lines = unpack(data, "lines");
    Object.assign(this, unpack(data, "heading")[0]);
    this.unseenTime = this.linesOf(this);
    this.damage = texts("damage");
    this.caveats = [...new Set([...texts("caveats"), ...texts("notes"), this.switches])].filter(
      Boolean,
    );
    this.omissions = unpack(data, "omissions");
    this.readFunctions(data);
    this.readStacks(data);
    this.readLanes(data);
    this.readCalls(data);
    this.readWaits(data);
    this.readExplanations(data);
    this.errors = this.readFindings(data, "errors", "error");
    this.leaks = this.readFindings(data, "leaks", "leak");
  }

  linesOf({ firstLine, lineCount }) {
    return this.lines.slice(firstLine, firstLine + lineCount);
  }

  omission(what) {
    return this.omissions.find((one) => one.what === what);
  }

  // One that has no row of figures has no index.
  functionNamed(name) {
    if (!this.byName.has(name)) {
      this.byName.set(name, { kind: "function", name, short: withoutPaths(name) });
    }
    return this.byName.get(name);
  }

  readFunctions(data) {
    this.columns = unpack(data, "columns");
    this.functions = unpack(data, "functions", "function");
    this.byName = new Map(this.functions.map((one) => [one.name, one]));
    for (const one of this.functions) {
      one.short ||= one.name;
      one.buckets = [];
      one.slowest = [];
    }
    for (const bucket of unpack(data, "buckets"))
      this.functions[bucket.function].buckets.push(bucket);
    for (const row of unpack(data, "samples"))
      this.functionNamed(row.name).samples = this.linesOf(row);
    this.edges = unpack(data, "edges");
  }

  readStacks(data) {
    this.stacks = unpack(data, "stacks", "stack");
    for (const stack of this.stacks) {
      stack.caller = this.stacks[stack.caller];
      stack.depth = stack.caller ? stack.caller.depth + 1 : 0;
      stack.function = this.functionNamed(stack.caller ? stack.name : "all");
      stack.callees = [];
      stack.caller?.callees.push(stack);
    }
    this.callCount = this.stacks[0].allCalls;
  }

  readLanes(data) {
    this.lanes = unpack(data, "lanes", "lane");
    for (const lane of this.lanes) {
      lane.parent = this.lanes[lane.parent];
      lane.function = this.functionNamed(lane.name);
      lane.levels = []; // its calls, by depth and then by time
      lane.waits = [];
      lane.offshoots = []; // the lanes that it started, and the requests that it sent
    }
    for (const lane of this.lanes) lane.parent?.offshoots.push(lane);
    for (const request of unpack(data, "requests", "request")) {
      request.server = this.lanes[request.server];
      this.lanes[request.lane].offshoots.push(request);
    }
  }

  readCalls(data) {
    this.calls = unpack(data, "calls", "call");
    for (const call of this.calls) {
      call.lane = this.lanes[call.lane];
      call.caller = this.calls[call.caller];
      call.depth = call.caller ? call.caller.depth + 1 : 0;
      call.end = call.start + call.clocked;
      call.function = this.functionNamed(call.name);
      (call.lane.levels[call.depth] ??= []).push(call);
    }
    for (const lane of this.lanes) lane.levels.forEach((level) => level.sort(byStart));
    for (const { call } of unpack(data, "leaders"))
      this.calls[call].function.slowest?.push(this.calls[call]);
    for (const line of this.lines) line.call = this.calls[line.call];
  }

  readWaits(data) {
    this.waits = unpack(data, "waits", "wait");
    for (const wait of this.waits) {
      wait.lane = this.lanes[wait.lane];
      wait.waker = this.lanes[wait.waker];
      wait.woken = wait.start + wait.blocked;
      wait.end = wait.woken + wait.runnable;
      wait.lane.waits.push(wait);
    }
    for (const lane of this.lanes) {
      let sum = 0;

      for (const wait of lane.waits.sort(byStart)) {
        wait.blockedBefore = sum;
        sum += wait.blocked;
      }
    }
  }

  readExplanations(data) {
    const all = unpack(data, "explanations");

    for (const one of all) {
      one.call = this.calls[one.call];
      one.lines = this.linesOf(one);
      one.verdict = one.lines[one.verdict];
      one.parts = [];
    }
    for (const part of unpack(data, "parts")) {
      const { parts } = all[part.explanation];

      parts.push({ ...part, parent: parts[part.parent], call: this.calls[part.call] });
    }
    this.explanations = new Map(all.filter((one) => one.call).map((one) => [one.call, one]));
  }

  readFindings(data, table, kind) {
    return unpack(data, table, kind).map((one) => ({
      ...one,
      lane: this.lanes[one.lane],
      lines: this.linesOf(one),
    }));
  }
}

// Tracer's own cost is out of it.
const durationOf = (item) => item.end - item.start - (item.cost ?? 0);
const laneOf = (item) => (item?.kind === "lane" ? item : item?.lane);

function callersOf(item) {
  const callers = [];

  for (let { caller } = item; caller; { caller } = caller) callers.push(caller);
  return callers;
}

function calleesOf(call) {
  const level = call.lane.levels[call.depth + 1] ?? [];

  return level
    .slice(
      firstPassing(level, (one) => one.start >= call.start),
      firstPassing(level, (one) => one.start > call.end),
    )
    .filter((one) => one.caller === call);
}

// The innermost call on the page that is open then, with at most `depth` callers.
function callAt(lane, time, depth = Infinity) {
  for (let level = Math.min(depth, lane.levels.length - 1); level >= 0; level--) {
    const call = lane.levels[level][firstPassing(lane.levels[level], (one) => one.end >= time)];

    if (call?.start <= time) return call;
  }
  return undefined;
}

const callOfWait = (wait) => callAt(wait.lane, (wait.start + wait.end) / 2, wait.depth - 1);

// The innermost call of that function that is open then.
function callNamedAt(lane, time, name) {
  const innermost = lane && callAt(lane, time);

  return innermost && [innermost, ...callersOf(innermost)].find((call) => call.name === name);
}

const wakerOf = (wait) => callNamedAt(wait.waker, wait.woken, wait.wakerFunction) ?? wait.waker;

const trace = new Trace(JSON.parse(document.getElementById("data").textContent));
