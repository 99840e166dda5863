// All that the user has chosen lives in the page's address, so that reload, Back and a link keep
// it.

const LISTS_BY_KIND = {
  call: trace.calls,
  wait: trace.waits,
  lane: trace.lanes,
  function: trace.functions,
  stack: trace.stacks,
  error: trace.errors,
  leak: trace.leaks,
};

// Browsers refuse a page that rewrites its address much more often.
const LEAST_PAUSE = 100;

const AS_TEXT = { read: (text) => text ?? "", write: (text) => text };

const AS_NUMBER = {
  read: (text) => (text && Number.isFinite(Number(text)) ? Number(text) : undefined),
  write: (number) => number !== undefined && String(Math.round(number)),
};

const asItem = (...kinds) => ({
  read(text) {
    const [kind, index] = text?.split("-") ?? [];

    return kinds.includes(kind) ? LISTS_BY_KIND[kind][Number(index)] : undefined;
  },
  write: (item) => item && `${item.kind}-${item.index}`,
});

const AS_LANES = {
  read: (text) =>
    text
      ? text
          .split(".")
          .map((index) => trace.lanes[Number(index)])
          .filter(Boolean)
      : [],
  write: (lanes) => lanes.map((lane) => lane.index).join("."),
};

const STATE_FIELDS = {
  view: AS_TEXT,
  pick: asItem(...Object.keys(LISTS_BY_KIND)), // what the details are of
  mark: asItem("function"), // stands out in both pictures
  search: AS_TEXT,
  from: AS_NUMBER, // the timeline's
  to: AS_NUMBER,
  scroll: AS_NUMBER,
  lanes: AS_TEXT,
  pinned: AS_LANES,
  hidden: AS_LANES,
  unfolded: AS_LANES,
  request: asItem("call"),
  zoom: asItem("stack"), // the flame graph's
  width: AS_TEXT,
  sort: AS_TEXT, // a column's key; with a minus, the other way
};

const state = {};

const address = {
  timer: 0,
  isStale: false,

  read() {
    const given = new URLSearchParams(location.hash.slice(1));

    for (const [key, field] of Object.entries(STATE_FIELDS))
      state[key] = field.read(given.get(key));
    this.isStale = false;
  },

  spell: () =>
    `#${new URLSearchParams(
      Object.entries(STATE_FIELDS)
        .map(([key, field]) => [key, field.write(state[key])])
        .filter(([, text]) => text),
    )}`,

  flush() {
    if (this.isStale) history.replaceState(history.state, "", this.spell());
    this.isStale = false;
  },

  rewrite() {
    this.isStale = true;
    if (this.timer) return;
    this.flush();
    this.timer = setTimeout(() => {
      this.timer = 0;
      if (this.isStale) this.rewrite();
    }, LEAST_PAUSE);
  },
};

const announceChange = () => dispatchEvent(new Event("statechange"));

// Back returns to these as they were left.
const SCROLLED = ["details", "view-summary", "flame-box", "functions"];

function restoreScrolls() {
  history.state?.scrolls?.forEach((top, index) => {
    document.getElementById(SCROLLED[index]).scrollTop = top;
  });
}

// A step that Back undoes.
function go(changes) {
  const before = address.spell();

  address.flush();
  Object.assign(state, changes);
  if (address.spell() !== before) {
    const steps = history.state?.steps ?? 0;

    history.replaceState(
      { steps, scrolls: SCROLLED.map((id) => document.getElementById(id).scrollTop) },
      "",
    );
    history.pushState({ steps: steps + 1 }, "", address.spell());
  }
  announceChange();
}

// A smaller one, such as a letter, a scroll or an arrow key.
function adjust(changes) {
  Object.assign(state, changes);
  address.rewrite();
  announceChange();
}

const toggled = (list, item) =>
  list.includes(item) ? list.filter((one) => one !== item) : [...list, item];
