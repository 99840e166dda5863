// The flame graph: calls merged by their stack, with callers above their callees.

const SHOWN_CALLERS = 8;
const SHOWN_LEVELS = 200;
const NARROWEST_BOX = 0.3;

class FlameGraph {
  constructor(trace) {
    const measures = [
      ["total", "Total time", trace.isTimed],
      ["running", "Running time", trace.isTimed && trace.hasWaits],
      ["allCalls", "Calls", true],
    ].filter(([, , isKnown]) => isKnown);

    this.trace = trace;
    this.nodes = trace.flame.map((node) => ({ ...node, children: [] }));
    for (const node of this.nodes.slice(1)) {
      node.caller = this.nodes[node.parent];
      node.caller.children.push(node);
    }
    for (const node of this.nodes) node.children.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.measure = byId("flame-measure");
    this.measure.append(...measures.map(([key, label]) => new Option(label, key)));
    this.measure.addEventListener("change", () => this.draw());
    this.sheet = new Sheet(byId("flame"), (node) => this.describe(node));
    this.sheet.canvas.addEventListener("click", (event) => {
      this.focus = this.sheet.itemAt(event) ?? this.focus;
      this.draw();
    });
    [this.focus] = this.nodes;
    this.draw();
  }

  describe(node) {
    const key = this.measure.value;
    const share = 100 * node[key] / (this.nodes[0][key] || 1);

    return [node.name, node.caller && counted(node.calls, "call"),
      this.trace.isTimed && `${formatTime(node.total)} in total`,
      this.trace.isTimed && this.trace.hasWaits && `${formatTime(node.running)} running`,
      `${share.toFixed(1)}% of all`];
  }

  // The focus is as wide as the graph, below its nearest callers.
  layOut(width) {
    const key = this.measure.value;
    const scale = width / (this.focus[key] || 1);
    const callers = [];

    for (let node = this.focus.caller; node; node = node.caller) callers.push(node);
    callers.splice(SHOWN_CALLERS - 1, callers.length - SHOWN_CALLERS);

    const boxes = callers.reverse().map((node, level) => ({ node, level, x: 0, width }));

    boxes.push({ node: this.focus, level: callers.length, x: 0, width });
    for (let i = callers.length; i < boxes.length && boxes[i].level < SHOWN_LEVELS; i++) {
      let { x } = boxes[i];

      for (const node of boxes[i].node.children) {
        const box = { node, level: boxes[i].level + 1, x, width: node[key] * scale };

        if (box.width >= NARROWEST_BOX) boxes.push(box);
        x += box.width;
      }
    }
    return boxes;
  }

  draw() {
    const { clientWidth } = byId("flame-box");
    const boxes = this.layOut(clientWidth);

    byId("flame-focus").textContent = this.focus.caller ? `below ${this.focus.name}` : "";
    this.sheet.clear(clientWidth, (boxes.at(-1).level + 1) * ROW_HEIGHT);
    for (const { node, level, x, width } of boxes) {
      const color = node.caller ? this.sheet.colorOf(node.name) : UNMATCHED_COLOR;

      this.sheet.box(node, color, node.name, x, level * ROW_HEIGHT, width);
    }
  }
}
