// The trace's data, and what all parts of the page share.
// Text from the trace reaches the page only as a text node or on a canvas, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);

function readTrace() {
  const data = JSON.parse(byId("data").textContent);
  const text = (number) => data.texts[number];

  return {
    ...data,
    program: text(data.program),
    recordedOn: text(data.recordedOn),
    warnings: [...data.damage, ...data.caveats, data.filter, data.switches].map(text).filter(Boolean),
    omissions: data.omissions.map(text),
    lanes: data.lanes.map(([task, label, name, start, end]) => (
      { task, label: text(label), name: text(name), start, end })),
    calls: data.calls.map(([lane, depth, name, start, duration, remark]) => (
      { lane, depth, name: text(name), start, end: start + duration, remark: text(remark) })),
    waits: data.waits.map(([lane, start, blocked, runnable, reason, description, waker]) => ({
      lane, start, woken: start + blocked, end: start + blocked + runnable,
      reason: text(reason), description: text(description), waker,
    })),
    flame: data.flame.map(([parent, name, calls, total, running, allCalls]) => (
      { parent, name: text(name), calls, total, running, allCalls })),
    columns: data.columns.map(([heading, isTime, sortsFirst]) => (
      { heading: text(heading), isTime, sortsFirst })),
    functions: data.functions.map(([name, source, values, uncertain, firstRow, counts]) => (
      { name: text(name), source: text(source), values, uncertain, firstRow, counts })),
    slowCalls: data.slowCalls.map(([
      name, call, task, lane, depth, start, clocked, remark, duration, isUncertain,
    ]) => ({
      name: text(name), text: text(call), task: text(task), lane, depth,
      start, end: start + clocked, remark: text(remark), duration, isUncertain,
    })),
  };
}

const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"], [1, "ns"]];

// To three digits, or with `step` to as many as tell two such steps apart.
function formatTime(time, step) {
  const [size, unit] = TIME_UNITS.find(([least]) => Math.abs(time) >= least) ?? TIME_UNITS.at(-1);
  const finest = step ?? Math.abs(time) / 100;
  const decimals = size === 1 ? 0 : Math.ceil(Math.log10(size / Math.max(finest, 1)) - 1e-9);

  return `${(time / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

const formatCount = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function element(tag, className, ...children) {
  const made = document.createElement(tag);

  if (className) made.className = className;
  made.append(...children);
  return made;
}

const matchesSearch = (name) => name.toLowerCase().includes(byId("search").value.toLowerCase());

function showTip(event, lines) {
  const tip = byId("tip");
  const gap = 14;

  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.style.left = "0";
  tip.style.left = `${clamp(event.clientX + gap, 0, innerWidth - tip.offsetWidth - 2 * gap)}px`;
  tip.style.top = `${clamp(event.clientY + gap, 0, innerHeight - tip.offsetHeight)}px`;
}

const ROW_HEIGHT = 17;
const FAINTEST = 0.2;
const BOX_INK = "#1d2430";
const UNMATCHED_COLOR = "#dfe3e8";

function colorOf(name) {
  let hash = 0;

  if (!matchesSearch(name)) return UNMATCHED_COLOR;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return `hsl(${70 + (hash >>> 8) % 220} 55% ${72 + (hash >>> 20) % 10}%)`;
}

// A canvas of labelled boxes, which knows what is under the pointer.
class Sheet {
  constructor(canvas, describe) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.boxes = [];
    canvas.addEventListener("pointermove", (event) => {
      const item = this.itemAt(event);

      canvas.style.cursor = item ? "pointer" : "";
      showTip(event, item && describe(item));
    });
    canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  }

  clear(width, height) {
    const style = getComputedStyle(this.canvas);

    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.width = `${width}px`;
    this.canvas.style.height = `${height}px`;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "11px ui-monospace, monospace";
    this.pen.textBaseline = "middle";
    this.letterWidth = this.pen.measureText("m").width;
    this.theme = (name) => style.getPropertyValue(`--${name}`);
    this.boxes = [];
    this.colors = new Map();
  }

  colorOf(name) {
    if (!this.colors.has(name)) this.colors.set(name, colorOf(name));
    return this.colors.get(name);
  }

  fill(color, x, y, width, height) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, width, height);
  }

  write(color, text, x, y, width) {
    const room = Math.floor((width - 6) / this.letterWidth);

    if (room < 3) return;
    this.pen.fillStyle = color;
    this.pen.fillText(text.length > room ? `${text.slice(0, room - 1)}\u2026` : text,
      x + 3, y + ROW_HEIGHT / 2, width - 6);
  }

  claim(item, x, y, width, height) {
    this.boxes.push({ item, x, y, width, height });
  }

  box(item, color, label, x, y, width) {
    // Slivers are faint, so that many brief ones do not pass for one long one.
    this.pen.globalAlpha = clamp(width, FAINTEST, 1);
    this.fill(color, x, y, width > 3 ? width - 1 : Math.max(width, 1), ROW_HEIGHT - 1);
    this.pen.globalAlpha = 1;
    this.write(BOX_INK, label, x, y, width);
    this.claim(item, x, y, Math.max(width, 2), ROW_HEIGHT);
  }

  itemAt({ offsetX: x, offsetY: y }) {
    return this.boxes.findLast((box) => x >= box.x && x < box.x + box.width &&
      y >= box.y && y < box.y + box.height)?.item;
  }
}
