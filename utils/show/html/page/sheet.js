// A canvas of labelled boxes, which knows what is under the pointer.

const ROW_HEIGHT = 17;
const TEXT_MARGIN = 3;
const LEAST_LETTERS = 3;

// Calls of one package or class are of one hue, and none is as red or yellow as a wait.
function colorOf(subject) {
  const hash = (text) =>
    [...text].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 16777619), 7) >>> 8;

  subject.color ??= `hsl(${90 + (hash(subject.short.split(/\.|::/)[0]) % 170) + (hash(subject.name) % 30)} ${
    subject.isLibrary ? 18 : 55
  }% ${70 + (hash(subject.name) % 11)}%)`;
  return subject.color;
}

class Sheet {
  constructor(canvas, describe) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.boxes = [];
    canvas.addEventListener("pointermove", (event) => {
      const item = event.buttons ? undefined : this.itemAt(event);

      canvas.style.cursor = item ? "pointer" : "";
      showTip(event, item && describe(item));
    });
    canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  }

  clear(width, height) {
    const { canvas, pen } = this;
    const style = getComputedStyle(canvas);

    this.theme = Object.fromEntries(
      [
        "paper",
        "ink",
        "quiet",
        "rule",
        "shade",
        "accent",
        "chosen",
        "dim",
        "match",
        "blocked",
        "runnable",
        "box-ink",
      ].map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px ui-monospace, monospace";
    pen.textBaseline = "middle";
    Object.assign(this, { width, height, boxes: [], letterWidth: pen.measureText("m").width });
  }

  fill(color, x, y, width, height) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, width, height);
  }

  // `spell` gets the number of letters that fit.
  write(color, spell, x, y, width) {
    const room = Math.floor((width - 2 * TEXT_MARGIN) / this.letterWidth);

    if (room < LEAST_LETTERS) return;
    this.pen.fillStyle = color;
    this.pen.fillText(
      cutTo(spell(room), room),
      x + TEXT_MARGIN,
      y + ROW_HEIGHT / 2,
      width - 2 * TEXT_MARGIN,
    );
  }

  claim(item, x, y, width, height) {
    this.boxes.push({ item, x, y, width, height });
  }

  // While something is marked, that is bright and all else is dim.
  colorFor(item, usual) {
    if (!search.marks || (item.kind === "wait" && !state.search)) return usual;
    return search.marks(item) ? this.theme.match : this.theme.dim;
  }

  box(item, color, spell, x, y, width) {
    this.fill(color, x, y, width > 3 ? width - 1 : Math.max(width, 1), ROW_HEIGHT - 1);
    this.write(
      color === this.theme.dim ? this.theme.quiet : this.theme["box-ink"],
      spell,
      x,
      y,
      width,
    );
    this.claim(item, x, y, Math.max(width, 2), ROW_HEIGHT);
  }

  outline(x, y, width, height) {
    this.pen.strokeStyle = this.theme.accent;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(x + 1, y, Math.max(width - 2, 1), height - 1);
  }

  itemAt({ offsetX: x, offsetY: y }) {
    return this.boxes.findLast(
      (box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height,
    )?.item;
  }
}
