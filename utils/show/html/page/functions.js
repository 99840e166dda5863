// The table of functions.

const NAME_LETTERS = 38;
// What finds a hotspot comes first, since the last columns may need scrolling to.
const COLUMN_ORDER = [
  "self_running",
  "calls",
  "self_alloc",
  "self_objects",
  "running",
  "total",
  "max",
  "p50",
  "p99",
  "waiting",
  "runnable",
  "self",
  "alloc",
  "objects",
];
const COLUMN_MEANINGS = {
  self_running: "Time on a CPU in the function itself, without its traced callees",
  running: "Time on a CPU, with its callees",
  total: "From entry to return, waits included; recursion counts once",
  waiting: "Blocked, with its callees",
  runnable: "Ready to run, but without a CPU",
  self: "Total time without its traced callees; waits included",
};

const FIGURE_COLUMNS = COLUMN_ORDER.map((key) =>
  trace.columns.find((column) => column.key === key),
).filter(Boolean);
const HOT_COLUMN = ["self_running", "self", "calls"]
  .map((key) => FIGURE_COLUMNS.find((column) => column.key === key))
  .find(Boolean);

class FunctionTable {
  constructor() {
    const box = byId("functions");
    const sortKey = () => state.sort.replace("-", "");
    const stepSort = (step) => () => {
      const place = this.columns.indexOf(this.sortColumn()) + step;

      go({ sort: this.columns.at(place % this.columns.length).key });
    };

    this.noun = ["function", "functions"];
    this.focusTarget = box;
    this.columns = [{ key: "short", heading: "Function" }, ...FIGURE_COLUMNS];
    this.sortColumn = () => this.columns.find((column) => column.key === sortKey()) ?? HOT_COLUMN;
    this.table = new LongTable(
      box,
      (row) => this.cellsOf(row),
      (row, step) => step({ pick: row, mark: row }),
    );
    this.headings = this.columns.map((column) => {
      const heading = element("th", "", column.heading);

      heading.title = COLUMN_MEANINGS[column.key] ?? "";
      heading.addEventListener("click", () => this.sortBy(column));
      return heading;
    });
    box.querySelector("thead").append(element("tr", "", this.headings));
    box.querySelector("table").style.setProperty("--columns", FIGURE_COLUMNS.length);
    onKeys(box, {
      ArrowRight: stepSort(1),
      ArrowLeft: stepSort(-1),
      s: () => this.sortBy(this.sortColumn()),
      Enter: () => byId("details").focus(),
    });
  }

  sortBy(column) {
    go({
      sort:
        column === this.sortColumn() && !state.sort.startsWith("-") ? `-${column.key}` : column.key,
    });
  }

  cellsOf(subject) {
    const name = element("td", "code", fitName(subject, this.nameLetters));

    name.title = subject.name;
    return [
      name,
      ...FIGURE_COLUMNS.map((column) =>
        element("td", subject[column.key] ? "" : "quiet", formatFigure(subject, column)),
      ),
    ];
  }

  found() {
    return state.search.trim() ? this.table.rows : undefined;
  }

  sort() {
    const { key } = this.sortColumn();
    const ascends = (key === "short") !== state.sort.startsWith("-");

    this.sorted = [...trace.functions].sort(
      (a, b) => ((a[key] > b[key]) - (a[key] < b[key])) * (ascends ? 1 : -1),
    );
    this.headings.forEach((heading, index) => {
      if (this.columns[index].key === key)
        heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    });
  }

  update(isNewlyShown) {
    const { box } = this.table;

    if (this.sortedBy !== state.sort) {
      const heading = this.headings[this.columns.indexOf(this.sortColumn())];

      this.sort();
      box.scrollLeft = clamp(
        box.scrollLeft,
        heading.offsetLeft + heading.offsetWidth - box.clientWidth,
        Math.max(heading.offsetLeft - this.headings[0].offsetWidth, 0),
      );
    }
    if (this.sortedBy !== state.sort || this.searched !== state.search) box.scrollTop = 0;

    const called = new Set(search.matchingSpans.map((item) => item.function));
    const rows = state.search.trim()
      ? this.sorted.filter((one) => search.marks(one) || called.has(one))
      : this.sorted;

    this.nameLetters = Math.floor((NAME_LETTERS * this.headings[0].offsetWidth) / 300);
    this.table.show(
      rows,
      rows.indexOf(state.mark),
      isNewlyShown || this.marked !== state.mark || this.searched !== state.search,
    );
    Object.assign(this, { sortedBy: state.sort, searched: state.search, marked: state.mark });
  }
}
