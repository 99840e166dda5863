// Spells numbers, times and names, each in one way for the whole page.

// As tracer's commands spell them, whose sentences stand on the page too.
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "us"],
  [1, "ns"],
];
const SIZE_UNITS = [
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "kB"],
  [1, "B"],
];
const COUNT_FORMAT = new Intl.NumberFormat("en-US");

const formatCount = (count) => COUNT_FORMAT.format(count);
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatShare = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;

// To three digits.
function formatIn(units, value) {
  const [size, unit] = units.find(([least]) => value >= least * 0.9995) ?? units.at(-1);
  const scaled = value / size;

  return `${scaled.toFixed(size === 1 ? 0 : (scaled < 9.995) + (scaled < 99.95))} ${unit}`;
}

const formatTime = (time) => formatIn(TIME_UNITS, time);
const formatSize = (bytes) => formatIn(SIZE_UNITS, bytes);

// A time since the start. All have one unit, and as many decimals as tell two steps apart.
function formatMoment(time, step) {
  const [size, unit] = TIME_UNITS.find(([least]) => trace.length >= 5 * least) ?? TIME_UNITS.at(-1);
  const decimals = Math.ceil(Math.log10(size / Math.max(step ?? size / 1000, 1)) - 1e-9);

  return `${(time / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

// For tracer's own sentences, which hold no values.
const withGroupedCounts = (sentence) =>
  sentence.replace(
    /(?<![\w.,:/-])\d{4,}(?= (?:of \d|calls?\b|functions|records|events|waits|times|errors|samples|more))/g,
    (digits) => formatCount(Number(digits)),
  );

// Ever shorter: site.(*Page).render.func1, (*Page).render.func1, render.func1.
function spellingsOf(subject) {
  if (subject.spellings) return subject.spellings;

  const flat = subject.short.replace(/\[.*\]/, "[\u2026]").replace(/<.*>/, "<\u2026>");

  subject.spellings = [subject.short, flat];
  for (const dot of flat.matchAll(/(?:\.|::)(?=[\p{L}_(~])(?!func\d|gowrap|deferwrap)/gu)) {
    subject.spellings.push(flat.slice(dot.index + dot[0].length));
  }
  return subject.spellings;
}

const cutTo = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}\u2026` : text);

function fitName(subject, room) {
  const spellings = spellingsOf(subject);

  return spellings.find((one) => one.length <= room) ?? cutTo(spellings.at(-1), room);
}

function callText(call, name = call.function.short) {
  const brackets = call.args || !name.endsWith(")") ? `(${call.args})` : "";

  return (call.operation || name + brackets) + (call.results && ` = ${call.results}`);
}

const laneTitle = (lane) => lane.label + (lane.program && ` of ${lane.program}`);

function waitText(wait) {
  const waker = wait.wakerLabel && `, woken by ${wait.wakerLabel}`;
  const where = wait.wakerFunction && ` in ${trace.functionNamed(wait.wakerFunction).short}`;

  return wait.reason + waker + where;
}

// An error's first line starts with its count.
const findingTitle = (finding) => finding.lines[0].text.replace(/^# |^[\d,]+ {2}/, "");

function titleOf(item) {
  switch (item.kind) {
    case "call":
      return callText(item);
    case "wait":
      return waitText(item);
    case "lane":
      return `${laneTitle(item)}: ${item.function.short}`;
    case "function":
      return item.short;
    case "stack":
      return item.function.short;
    default:
      return findingTitle(item);
  }
}

// More was taken out of it, as tracer's own cost, than is left.
const UNCERTAIN = "~";
const NOTABLE_COST = 1e6;

function formatDuration(item) {
  const time = durationOf(item);

  return (item.cost > time && item.cost >= NOTABLE_COST ? UNCERTAIN : "") + formatTime(time);
}

const isCutByPeriod = (call) => call.start < trace.from || call.end > trace.to;

function formatFigure(subject, column) {
  const value = subject[column.key];

  if (column.isSize) return formatSize(value);
  if (!column.isTime) return formatCount(value);
  return ((subject.uncertain >> column.index) & 1 ? UNCERTAIN : "") + formatTime(value);
}

const TASK_NOUN = trace.hasGoroutines ? "goroutine" : "thread";
