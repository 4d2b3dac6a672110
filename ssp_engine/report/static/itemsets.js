// The itemsets: their numbers by size and support, and the table of the commonest.

const MOST_SIZE_COLUMNS = 24;

/** The ranges of sizes that get a column each: single sizes, unless there are too many. */
function sizeColumns(bands) {
  const sizes = bands.flatMap((band) => Object.keys(band.lengths).map(Number));
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const step = Math.ceil((most - least + 1) / MOST_SIZE_COLUMNS);
  const columns = [];
  for (let from = least; from <= most; from += step) {
    const to = Math.min(most, from + step - 1);
    const within = (band) => Object.entries(band.lengths).filter(([size]) => from <= size && size <= to);
    const cells = bands.map((band) => sum(within(band).map(([, itemsets]) => itemsets)));
    columns.push({ label: from < to ? `${from}–${to}` : `${from}`, cells });
  }
  return columns;
}

function bandLabel(band, next) {
  return next
    ? `${threeDigits(100 * band.support)}–${percent(next.support)}`
    : `${percent(band.support)} or more`;
}

function cellHover(itemsets, column, band, next) {
  const baskets = next ? `${whole(band.count)} to ${whole(next.count - 1)}` : `${whole(band.count)} or more`;
  return `${counted(itemsets, "itemset")} of size ${column.label}<br>in ${baskets} baskets`;
}

function drawCensus({ bands }) {
  const columns = sizeColumns(bands);
  const places = [...columns.keys()];
  const written = columns.length > 14 ? compact : whole;
  const grid = (cell) =>
    bands.map((band, row) => columns.map((column) => cell(column.cells[row], column, band, bands[row + 1])));
  const totals = columns.map((column) => sum(column.cells));
  const above = bars({
    x: places,
    y: totals,
    yaxis: "y2",
    text: totals.map((total) => (total ? written(total) : "")),
    textposition: "outside",
    hovertext: columns.map((column, place) => `${counted(totals[place], "itemset")} of size ${column.label}`),
  });
  const below = {
    type: "heatmap",
    z: grid((itemsets) => (itemsets ? Math.log10(itemsets) : null)),
    zmin: 0,
    zmax: Math.log10(Math.max(10, ...totals)),
    text: grid((itemsets) => (itemsets ? written(itemsets) : "")),
    texttemplate: "%{text}",
    textfont: { size: 12 },
    hovertext: grid(cellHover),
    hoverinfo: "text",
    hoverongaps: false,
    colorscale: [
      [0, "#eef4fa"],
      [0.6, "#9cc2e5"],
      [1, "#1c5489"],
    ],
    showscale: false,
    xgap: 2,
    ygap: 2,
  };
  const [top, bottom] = [150, 26 * bands.length];
  const border = bottom / (top + bottom);
  const labels = bands.map((band, row) => bandLabel(band, bands[row + 1]));
  const ticks = (texts) => ({
    tickvals: [...texts.keys()],
    ticktext: texts,
    showgrid: false,
    ticks: "",
    ticklabelstandoff: 6,
  });
  return plot("itemsets-chart", [above, below], {
    height: top + bottom + 80,
    bargap: 0.12,
    xaxis: axis("Items in the itemset", ticks(columns.map((column) => column.label))),
    yaxis: axis("Support", { ...ticks(labels), domain: [0, border] }),
    yaxis2: axis("All", {
      domain: [border + 0.03, 1],
      showgrid: false,
      showticklabels: false,
      range: [0, 1.15 * Math.max(...totals)],
    }),
  });
}

function showItemsets({ itemsets, items, transactions }) {
  const rows = itemsets.map(([count, size, numbers]) => {
    return { count, size, support: count / transactions, shown: numbers.map((number) => items.get(number)) };
  });
  const cell = (row) => [
    ...chips(row.shown),
    row.size > row.shown.length ? `and ${whole(row.size - row.shown.length)} more` : "",
  ];
  const columns = [
    itemsColumn("Items", "shown", cell),
    figureColumn("Size", "size", whole),
    figureColumn("Baskets", "count", whole),
    figureColumn("Support", "support", paddedPercent),
  ];
  const table = new Table("itemsets-table", columns, "itemset");
  const form = byId("itemset-filter");
  table.show(rows, "count");
  onInput(form, () => {
    const terms = searchTerms(form.elements.search.value);
    table.show(rows.filter((row) => matchesAll(terms, row.shown)));
  });
}
