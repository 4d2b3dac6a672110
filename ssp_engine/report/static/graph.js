// The graph of the strongest rules: items as labels, rules as dots between them.

const GRAPH_RULES = 12;
const RULES_PER_ITEM = 8; // as many as fit around its label
const LABEL_LETTERS = 18; // in a line
const LEAST_WIDTH = 860; // as in report.css. A hidden frame has no width at all
const DOT_SIZE = 36; // pixels
const LINK_COLOUR = "#9aa6b4";
const twoDigits = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 }).format;
const DOT_TEXTS = {
  lift: ["lift", (rule) => (rule.lift < 999 ? threeDigits(rule.lift) : twoDigits(rule.lift))],
  confidence: ["confidence", (rule) => `${Math.floor((100 * rule.count) / rule.givenCount)}%`],
  count: ["number of baskets", (rule) => compact(rule.count)],
};

/** The first of the ranked rules that have at most `shared` items in any one part of the graph so far.
    With one, the graph has no cycles: no family of items fills it, and it can be drawn without crossings. */
function variedRules(ranked, shared) {
  const [chosen, partOf, uses] = [[], new Map(), new Map()];
  for (const rule of ranked) {
    const parts = rule.all.map((item) => partOf.get(item)).filter(Boolean);
    const repeats = parts.length - new Set(parts).size;
    if (repeats >= Math.min(shared, rule.all.length - 1)) continue;
    if (rule.all.some((item) => uses.get(item) === RULES_PER_ITEM)) continue;
    const joined = new Set([...rule.all, ...parts.flatMap((part) => [...part])]);
    for (const item of joined) partOf.set(item, joined);
    for (const item of rule.all) uses.set(item, (uses.get(item) ?? 0) + 1);
    if (chosen.push(rule) === GRAPH_RULES) break;
  }
  return chosen;
}

/** A name in one line, or in two that are as even as its blanks allow. */
function labelLines(name) {
  const text = shortened(name, 2 * LABEL_LETTERS + 4);
  const blanks = [...text.matchAll(/ /g)].map((match) => match.index);
  if (text.length <= LABEL_LETTERS || !blanks.length) return [text];
  const [cut] = blanks.sort(
    (one, other) => Math.abs(2 * one - text.length) - Math.abs(2 * other - text.length),
  );
  return [text.slice(0, cut), text.slice(cut + 1)];
}

function graphNodes(rules) {
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `${FONT.size}px ${FONT.family}` });
  const labels = new Map();
  for (const item of new Set(rules.flatMap((rule) => rule.all))) {
    const lines = labelLines(item.name);
    const width = 10 + Math.max(...lines.map((line) => ruler.measureText(line).width));
    labels.set(item, { item, lines, width, height: 8 + 15.5 * lines.length, neighbours: [] });
  }
  const dots = rules.map((rule) => {
    const dot = {
      rule,
      width: DOT_SIZE,
      height: DOT_SIZE,
      neighbours: rule.all.map((item) => labels.get(item)),
    };
    for (const label of dot.neighbours) label.neighbours.push(dot);
    return dot;
  });
  return { labels: [...labels.values()], dots };
}

/** Where the line from a dot meets the edge of a label. */
function edgeOf(label, dot) {
  const [across, down] = [dot.x - label.x, dot.y - label.y];
  const share = Math.min((label.width / 2 + 1) / Math.abs(across), (label.height / 2 + 1) / Math.abs(down));
  return { x: label.x + share * across, y: label.y + share * down };
}

function arrowFrom(dot) {
  const from = { ax: dot.x, ay: dot.y, axref: "x", ayref: "y", startstandoff: dot.width / 2 };
  const look = { text: "", arrowcolor: COLOURS.ink, arrowwidth: 1.3, arrowhead: 2, arrowsize: 1.2 };
  return { ...edgeOf(dot.neighbours.at(-1), dot), ...from, ...look };
}

function labelOf({ x, y, lines, item }) {
  const words = {
    text: lines.map(plotText).join("<br>"),
    hovertext: `${plotText(item.name)}<br>${counted(item.count, "basket")}`,
  };
  return { x, y, ...words, showarrow: false, bgcolor: "#e6eef7", borderpad: 3, captureevents: true };
}

async function drawGraph(ranked, ranking, termCount, onItemClick) {
  const graph = byId("rules-graph");
  const rules = variedRules(ranked, Math.max(1, termCount));
  const [measure, dotText] = DOT_TEXTS[ranking];
  byId("graph-measure").textContent = measure;
  const { labels, dots } = graphNodes(rules);
  const { width, height } = arrange([...dots, ...labels], Math.max(graph.clientWidth, LEAST_WIDTH));
  const ends = dots.flatMap((dot) => dot.neighbours.slice(0, -1).flatMap((label) => [label, dot, {}]));
  const places = (nodes) => ({
    x: nodes.map((node) => node.x ?? null),
    y: nodes.map((node) => node.y ?? null),
  });
  const links = {
    ...places(ends),
    mode: "lines",
    line: { color: LINK_COLOUR, width: 1.3 },
    hoverinfo: "skip",
  };
  const points = {
    ...places(dots),
    mode: "markers+text",
    marker: { size: DOT_SIZE, color: "#22639e" },
    text: rules.map(dotText),
    textfont: { color: "#fff", size: 11 },
    hoverinfo: "text",
    hovertext: rules.map(ruleHover),
  };
  const spare = Math.max(0, 240 - height) / 2;
  graph.style.height = `${Math.round(height + 2 * spare)}px`;
  await plot("rules-graph", [links, points], {
    height: Math.round(height + 2 * spare),
    margin: { l: 0, r: 0, t: 0, b: 0, autoexpand: false },
    xaxis: { visible: false, fixedrange: true, range: [0, width] },
    yaxis: { visible: false, fixedrange: true, range: [height + spare, -spare] },
    annotations: rules.length ? [...labels.map(labelOf), ...dots.map(arrowFrom)] : [NO_MATCH],
  });
  graph.removeAllListeners("plotly_clickannotation");
  graph.on("plotly_clickannotation", ({ index }) => labels[index] && onItemClick(labels[index].item));
}
