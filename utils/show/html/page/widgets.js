// Parts that several views use.
// Text from the trace reaches the page only as a text node or on a canvas, never as markup.

const byId = (id) => document.getElementById(id);

// Children that are false, null or undefined are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);

  if (className) made.className = className;
  made.append(...children.flat().filter((child) => typeof child === "string" || child));
  return made;
}

const quiet = (...children) => element("span", "quiet", ...children);

// Not a button, whose text could not be selected. A drag that selects text is no click.
function action(className, act, ...children) {
  const made = element("a", className, ...children);

  made.setAttribute("role", className === "button" ? "button" : "link");
  made.tabIndex = -1;
  made.addEventListener("click", (event) => {
    if (!event.detail || getSelection().isCollapsed || !made.contains(getSelection().focusNode))
      act();
  });
  return made;
}

const button = (label, act) => action("button", act, label);

function bar(share) {
  const made = element("span", "bar");

  made.style.width = `${100 * share}%`;
  return element("span", "track", made);
}

// `keys` maps names such as "ArrowUp" or "Shift+ArrowUp" to what they do.
function onKeys(target, keys) {
  target.addEventListener("keydown", (event) => {
    const isLetter = event.key.length === 1;
    const act = keys[(event.shiftKey && !isLetter ? "Shift+" : "") + event.key];
    const isTyping = event.target.matches("input, select") && event.target !== target;

    if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
}

// Makes a container one tab stop, within which the arrow keys move among the actions.
function makeRoving(container) {
  const actions = () => [...container.querySelectorAll("a[role]")];
  const move = (steps) => () => {
    const all = actions();

    all[clamp(all.indexOf(document.activeElement) + steps, 0, all.length - 1)]?.focus();
  };

  container.tabIndex = 0;
  container.addEventListener("focusin", (event) => {
    container.tabIndex = event.target === container ? 0 : -1;
  });
  container.addEventListener("focusout", () => {
    container.tabIndex = 0;
  });
  onKeys(container, {
    ArrowDown: move(1),
    ArrowRight: move(1),
    ArrowUp: move(-1),
    ArrowLeft: move(-1),
    Home: move(-Infinity),
    End: move(Infinity),
    Enter: () => document.activeElement.click(),
    " ": () => document.activeElement.click(),
  });
}

// Keeps the focus within the container, if it was there.
function refill(container, ...children) {
  const hadFocus = container.contains(document.activeElement);

  container.replaceChildren(...children.flat().filter(Boolean));
  if (!hadFocus) return;
  container.tabIndex = 0;
  container.focus();
}

function showTip(event, lines) {
  const tip = byId("tip");
  const gap = 14;

  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines
    .filter(Boolean)
    .map((line) => cutTo(line, 300))
    .join("\n");
  tip.style.left = "0";
  tip.style.left = `${clamp(event.clientX + gap, 0, innerWidth - tip.offsetWidth - 2 * gap)}px`;
  tip.style.top = `${
    event.clientY + gap + tip.offsetHeight < innerHeight
      ? event.clientY + gap
      : Math.max(event.clientY - gap - tip.offsetHeight, 0)
  }px`;
}

const TABLE_ROW_HEIGHT = 22;

// A table that is one tab stop, and makes only the rows that are in sight.
class LongTable {
  // `cellsOf` makes a row's cells. `choose` gets a row, and go or adjust.
  constructor(box, cellsOf, choose) {
    const move = (steps) => () => {
      const next = this.rows[clamp(this.current + steps(), 0, this.rows.length - 1)];

      if (next) choose(next, this.current < 0 ? go : adjust);
    };
    const page = () => Math.max(Math.floor(box.clientHeight / TABLE_ROW_HEIGHT) - 2, 1);

    Object.assign(this, { box, cellsOf, choose, rows: [], current: -1 });
    this.body = box.querySelector("tbody");
    box.addEventListener("scroll", () => this.draw());
    onKeys(box, {
      ArrowDown: move(() => 1),
      ArrowUp: move(() => -1),
      PageDown: move(page),
      PageUp: move(() => -page()),
      Home: move(() => -Infinity),
      End: move(() => Infinity),
    });
  }

  show(rows, current, scrollsToCurrent) {
    const { box } = this;
    const top = current * TABLE_ROW_HEIGHT;

    Object.assign(this, { rows, current });
    this.draw();
    if (!scrollsToCurrent || current < 0) return;
    box.scrollTop = clamp(box.scrollTop, top + 2 * TABLE_ROW_HEIGHT - box.clientHeight, top);
    this.draw();
  }

  draw() {
    const { box, rows } = this;
    const count = Math.ceil(box.clientHeight / TABLE_ROW_HEIGHT) + 2;
    const first = clamp(
      Math.floor(box.scrollTop / TABLE_ROW_HEIGHT) - 1,
      0,
      Math.max(rows.length - count, 0),
    );
    const shown = rows.slice(first, first + count).map((row, offset) => {
      const made = element("tr", "", this.cellsOf(row));

      made.id = `${box.id}-row-${first + offset}`;
      made.setAttribute("aria-selected", first + offset === this.current);
      made.addEventListener("click", () => this.choose(row, go));
      return made;
    });
    const table = this.body.parentElement;

    table.style.top = `${first * TABLE_ROW_HEIGHT}px`;
    table.parentElement.style.height = `${(rows.length + 1) * TABLE_ROW_HEIGHT}px`;
    box.setAttribute("aria-activedescendant", `${box.id}-row-${this.current}`);
    this.body.replaceChildren(...shown);
  }
}

// The first few, and the rest on request.
function someOf(items, count, rowOf) {
  const more = action(
    "",
    () => {
      const rest = items.slice(count).map(rowOf);

      more.replaceWith(...rest);
      (rest[0].matches("a") ? rest[0] : rest[0].querySelector("a"))?.focus();
    },
    `and ${formatCount(items.length - count)} more`,
  );

  return items.length > count + 1 ? [...items.slice(0, count).map(rowOf), more] : items.map(rowOf);
}
