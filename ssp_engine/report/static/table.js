// A table that sorts by any column, and shows a page of rows at a time.

const PAGE_ROWS = 15;

const chips = (items) => items.map((item) => element("bdi", { className: "item" }, item.name));

/** A column has a `title`, a `key` to sort by, and `cell` to make its content. */
function figureColumn(title, field, format) {
  return { title, field, className: "figure", key: (row) => row[field], cell: (row) => [format(row[field])] };
}

function itemsColumn(title, field, cell = (row) => chips(row[field])) {
  return {
    title,
    field,
    className: "",
    key: (row) => row[field].map((item) => item.folded).join("\0"),
    cell,
  };
}

class Table {
  constructor(id, columns, noun) {
    Object.assign(this, { columns, noun, rows: [], start: 0 });
    this.headings = columns.map((column) => {
      const button = element("button", { type: "button", onclick: () => this.toggle(column) }, column.title);
      return element("th", { className: column.className, scope: "col" }, button);
    });
    this.body = element("tbody");
    this.place = element("span");
    this.back = element("button", { type: "button", onclick: () => this.turn(-1) }, "Previous");
    this.forward = element("button", { type: "button", onclick: () => this.turn(1) }, "Next");
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    byId(id).append(
      element("div", { className: "scroller" }, element("table", {}, head, this.body)),
      element("div", { className: "pager" }, this.place, this.back, this.forward),
    );
  }

  /** With a `field` it sorts by that, highest first. Otherwise the reader's choice of order stays. */
  show(rows, field) {
    this.given = rows;
    if (field)
      Object.assign(this, { sorted: this.columns.find((column) => column.field === field), sign: -1 });
    this.sort();
  }

  toggle(column) {
    this.sign = column === this.sorted ? -this.sign : column.className ? -1 : 1;
    this.sorted = column;
    this.sort();
  }

  sort() {
    const keyed = this.given.map((row) => [this.sorted.key(row), row]);
    keyed.sort(([left], [right]) => this.sign * ((left > right) - (left < right)));
    this.rows = keyed.map(([, row]) => row);
    this.start = 0;
    this.columns.forEach((column, place) => {
      this.headings[place].ariaSort =
        column !== this.sorted ? null : this.sign < 0 ? "descending" : "ascending";
    });
    this.draw();
  }

  turn(pages) {
    this.start += pages * PAGE_ROWS;
    this.draw();
  }

  draw() {
    const page = this.rows.slice(this.start, this.start + PAGE_ROWS);
    const cells = (row) =>
      this.columns.map((column) => element("td", { className: column.className }, ...column.cell(row)));
    this.body.replaceChildren(...page.map((row) => element("tr", {}, ...cells(row))));
    const end = this.start + page.length;
    this.place.textContent = page.length
      ? `${whole(this.start + 1)}–${whole(end)} of ${counted(this.rows.length, this.noun)}`
      : `No ${this.noun} on this page matches.`;
    this.back.disabled = this.start === 0;
    this.forward.disabled = end === this.rows.length;
  }
}

/** Calls back once the reader pauses, and keeps Enter from reloading the page. */
function onInput(form, callback) {
  let waiting;
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    clearTimeout(waiting);
    waiting = setTimeout(callback, 150);
  };
}
