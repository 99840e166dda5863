// Prints, as JSON, what Chrome's trace engine makes of a trace: node read_chrome.mjs FILE.
// Runs in the folder that has the npm packages.
import fs from "node:fs";

// What the engine expects of a browser, and Node 18 lacks.
globalThis.DOMRect ??= class {};
URL.parse ??= () => null;
const engine = await import(
  `${process.cwd()}/node_modules/@paulirish/trace_engine/models/trace/trace.js`);
const { Meta, Renderer, Flows } = engine.Handlers.ModelHandlers;
const model = new engine.TraceModel.Model({ Meta, ...needs(Renderer), Renderer, Flows });

function needs(handler) {
  return Object.assign({}, ...(handler.deps?.() ?? []).map((name) => {
    const needed = engine.Handlers.ModelHandlers[name];
    return { ...needs(needed), [name]: needed };
  }));
}

await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);
const data = model.parsedTrace().data;
const nanoseconds = (microseconds) => Math.round(1000 * microseconds);
const slices = [];
const trackNames = new Map();

function list(nodes, track, depth) {
  for (const { entry, children } of nodes) {
    slices.push({ track, depth, name: entry.name, category: entry.cat, details: entry.args ?? {},
                  start: nanoseconds(entry.ts), end: nanoseconds(entry.ts + entry.dur) });
    list(children, track, depth + 1);
  }
}

for (const { threads } of data.Renderer.processes.values()) {
  for (const [tid, thread] of threads) {
    trackNames.set(tid, thread.name);
    list(thread.tree.roots, thread.name, 0);
  }
}
const arrows = data.Flows.flows.map((ends) =>
  ends.map((end) => [trackNames.get(end.tid), end.name, nanoseconds(end.ts)]));
console.log(JSON.stringify({ slices, arrows }));
