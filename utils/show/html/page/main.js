// Builds the page.

function showHeading(trace) {
  const notes = [...trace.warnings];

  document.title = `${trace.program} - tracer`;
  byId("program").textContent = trace.program;
  byId("summary").textContent = [
    counted(trace.callCount, "call") + (trace.isTimed ? ` in ${formatTime(trace.duration)}` : ""),
    trace.recordedOn,
    trace.isCorrected && "totals without tracer's own cost, timeline as clocked",
  ].filter(Boolean).join(", ");
  if (!trace.isTimed) notes.push("The trace has no times, so the page shows only counts.");
  if (trace.omissions.length) {
    notes.push(["This page is a summary; the figures in it count every call.", ...trace.omissions,
      "Narrow it with -r, -F or --goid to see more."].join(" "));
  }
  byId("notes").append(...notes.map((note) => element("li", "", note)));
  byId("notes").hidden = !notes.length;
  for (const part of document.querySelectorAll(".timed")) part.hidden = !trace.isTimed;
}

function main() {
  const trace = readTrace();

  showHeading(trace);

  const timeline = new Timeline(trace);
  const flameGraph = new FlameGraph(trace);
  const tables = new Tables(trace, (call) => timeline.reveal(call));
  const drawCanvases = () => [timeline, flameGraph].forEach((part) => part.draw());

  byId("search").addEventListener("input", () => {
    tables.draw();
    drawCanvases();
  });
  new ResizeObserver(drawCanvases).observe(document.querySelector("header"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCanvases);
}

main();
