// The table of functions, and the histogram and slowest calls of the one that is selected.

const cell = (...children) => element("td", "", ...children);
const textCell = (...children) => element("td", "text", ...children);
const UNCERTAIN = "More was taken out of this time, as tracer's own cost, than is left";

function timeCell(time, isUncertain) {
  const made = cell((isUncertain ? "~" : "") + formatTime(time));

  if (isUncertain) made.title = UNCERTAIN;
  return made;
}

const aside = (text) => element("span", "quiet", text && `  ${text}`);

// The last column takes the room that is left.
function setHeadings(table, headings) {
  const cells = headings.map((heading) => element("th", "", heading));

  cells.at(-1).className = "text";
  table.tHead.replaceChildren(element("tr", "", ...cells));
  return cells;
}

function onChoice(row, act) {
  row.tabIndex = 0;
  row.addEventListener("click", act);
  row.addEventListener("keydown", (event) => event.key === "Enter" && act());
}

class Tables {
  // `reveal` shows a call on the timeline.
  constructor(trace, reveal) {
    const labels = [...trace.columns.map((column) => column.heading), "Function"];

    this.trace = trace;
    this.reveal = reveal;
    this.rows = trace.functions.map((entry) => ({ ...entry, row: this.functionRow(entry) }));
    this.headings = setHeadings(byId("functions"),
      labels.map((label) => element("button", "", label)));
    this.headings.forEach((heading, column) => {
      heading.addEventListener("click", () => this.sortBy(column));
    });
    setHeadings(byId("latency"), ["From", "Below", "Calls", ""]);
    setHeadings(byId("slowest"), ["Duration", "Start", "In", "Call"]);
    byId("slowest-all").addEventListener("click", () => this.showSlowest(null));
    this.sortBy(Math.max(trace.columns.findIndex((column) => column.sortsFirst), 0));
    this.showSlowest(null);
    if (this.rows.length) {
      this.select(this.rows.find((entry) => entry.counts.length > 1) ?? this.rows[0]);
    }
  }

  functionRow(entry) {
    const figures = entry.values.map((value, column) => (this.trace.columns[column].isTime
      ? timeCell(value, entry.uncertain.includes(column)) : cell(formatCount(value))));
    const row = element("tr", "", ...figures, textCell(entry.name, aside(entry.source)));

    onChoice(row, () => {
      this.select({ ...entry, row });
      this.showSlowest(entry.name);
    });
    return row;
  }

  sortBy(column) {
    const isName = column === this.trace.columns.length;
    const heading = this.headings[column];
    const ascends = heading.ariaSort ? heading.ariaSort === "descending" : isName;
    const keyOf = (entry) => (isName ? entry.name : entry.values[column]);

    for (const other of this.headings) other.ariaSort = null;
    heading.ariaSort = ascends ? "ascending" : "descending";
    this.rows.sort((a, b) => ((keyOf(a) > keyOf(b)) - (keyOf(a) < keyOf(b))) * (ascends ? 1 : -1));
    this.draw();
  }

  draw() {
    byId("functions").tBodies[0].replaceChildren(
      ...this.rows.filter((entry) => matchesSearch(entry.name)).map((entry) => entry.row));
  }

  select({ name, firstRow, counts, row }) {
    const most = Math.max(...counts);

    if (this.selected) this.selected.ariaSelected = null;
    this.selected = row;
    row.ariaSelected = "true";
    byId("latency-of").textContent = `of ${name}`;
    byId("latency").tBodies[0].replaceChildren(...counts.map((count, index) => {
      const bit = firstRow + index;
      const bar = element("div", "bar");

      // One slow call among millions must still show.
      bar.style.width = count ? `max(2px, ${100 * count / most}%)` : "0";
      return element("tr", "", cell(formatTime(bit && 2 ** bit)), cell(formatTime(2 ** (bit + 1))),
        cell(formatCount(count)), textCell(bar));
    }));
  }

  showSlowest(name) {
    const calls = this.trace.slowCalls.filter((call) => name === null || call.name === name);

    byId("slowest-of").textContent = `of ${name ?? "each function"}`;
    byId("slowest-all").hidden = name === null;
    byId("slowest").tBodies[0].replaceChildren(...calls.map((call) => {
      const row = element("tr", "", timeCell(call.duration, call.isUncertain),
        cell(formatTime(call.start)), cell(call.task), textCell(call.text, aside(call.remark)));

      if (call.lane >= 0) onChoice(row, () => this.reveal(call));
      return row;
    }));
  }
}
