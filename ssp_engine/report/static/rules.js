// The rules: one set of controls drives the graph, the scatter and the table.

const MOST_POINTS = 3000; // more would make the scatter slow to follow the controls
const LIFT_SCALE = [
  [0, "#f0c463"],
  [0.35, "#e8833a"],
  [0.7, "#b8324f"],
  [1, "#46195f"],
];
const NO_MATCH = {
  text: "No rule on this page matches.",
  xref: "paper",
  yref: "paper",
  x: 0.5,
  y: 0.5,
  showarrow: false,
};

function unpackRules({ rules, items, transactions }) {
  return rules.map(([count, givenCount, ...numbers]) => {
    const [consequent, ...given] = numbers.map((number) => items.get(number));
    const sides = { given, then: [consequent], all: [...given, consequent] };
    const lift = (count * transactions) / (givenCount * consequent.count);
    return {
      ...sides,
      count,
      givenCount,
      support: count / transactions,
      confidence: count / givenCount,
      lift,
    };
  });
}

function ruleHover(rule) {
  const names = (items) =>
    items.map((item) => `<b>${plotText(shortened(item.name, 60))}</b>`).join("<br>and ");
  return [
    `If ${names(rule.given)}`,
    `then ${names(rule.then)}`,
    `in ${whole(rule.count)} of ${counted(rule.givenCount, "basket")}`,
    `support ${percent(rule.support)}, confidence ${percent(rule.confidence)}, lift ${threeDigits(rule.lift)}`,
  ].join("<br>");
}

/** On a logarithmic scale, as a few rules have far more lift than the rest. */
function liftColours(rules) {
  const lifts = rules.map((rule) => rule.lift);
  const [low, high] = rules.length ? [Math.min(...lifts) / 1.02, Math.max(...lifts) * 1.02] : [1, 2];
  const ticks = roundValues(low, high);
  return {
    color: lifts.map(Math.log),
    cmin: Math.log(low),
    cmax: Math.log(high),
    colorscale: LIFT_SCALE,
    showscale: rules.length > 0,
    colorbar: {
      title: { text: "Lift" },
      tickvals: ticks.map(Math.log),
      ticktext: ticks.map((tick) => threeDigits(tick)),
      thickness: 12,
      outlinewidth: 0,
      lenmode: "pixels",
      len: 220,
    },
  };
}

/** The first of the rules in each cell of a grid, the finest that leaves few enough. No outlier is lost. */
function unhiddenRules(ranked) {
  const counts = ranked.map((rule) => Math.log(rule.count));
  const span = Math.max(...new Set(counts)) - Math.min(...new Set(counts));
  let drawn = ranked;
  for (let rows = 160; drawn.length > MOST_POINTS; rows *= 0.8) {
    const taken = new Set();
    drawn = ranked.filter((rule, place) => {
      const cell =
        Math.round((counts[place] / (span || 1)) * 2.5 * rows) * 1000 + Math.round(rule.confidence * rows);
      return !taken.has(cell) && taken.add(cell);
    });
  }
  return drawn;
}

function drawScatter(ranked) {
  const drawn = unhiddenRules(ranked).toSorted((one, other) => one.lift - other.lift);
  byId("scatter-note").textContent =
    drawn.length < ranked.length
      ? `Of rules that would hide each other only the strongest is drawn, ${whole(drawn.length)} in all.`
      : "";
  const supports = drawn.map((rule) => 100 * rule.support);
  const ticks = drawn.length ? roundValues(Math.min(...supports) / 1.05, Math.max(...supports) * 1.05) : [];
  const trace = {
    x: supports,
    y: drawn.map((rule) => 100 * rule.confidence),
    mode: "markers",
    marker: { ...liftColours(drawn), size: drawn.length > 500 ? 6 : 9, opacity: 0.8 },
    hoverinfo: "text",
    hovertext: drawn.map(ruleHover),
  };
  const scale = { type: "log", tickvals: ticks, ticktext: ticks.map((tick) => percent(tick / 100)) };
  const layout = {
    height: 440,
    xaxis: axis("Support: the share of all baskets that the rule holds in (log scale)", {
      ...scale,
      fixedrange: false,
    }),
    yaxis: axis("Confidence", { ticksuffix: "%", range: [0, 103], fixedrange: false }),
    annotations: drawn.length ? [] : [NO_MATCH],
  };
  return plot("rules-scatter", [trace], layout, ["resetScale2d", "toImage"]);
}

/** The rules that pass the controls, the strongest first. */
function filteredRules(rules, controls, terms) {
  const [count, confidence, lift] = ["count", "confidence", "lift"].map((name) =>
    Number(controls[name].value),
  );
  const [side, ranking] = [controls.side.value, controls.ranking.value];
  return rules
    .filter(
      (rule) =>
        rule.count >= count && (100 * rule.count) / rule.givenCount >= confidence && rule.lift >= lift,
    )
    .filter((rule) => matchesAll(terms, rule[side]))
    .sort(
      (one, other) =>
        other[ranking] - one[ranking] ||
        other.count - one.count ||
        other.confidence - one.confidence ||
        one.all.length - other.all.length,
    );
}

function showRules(figures) {
  const rules = unpackRules(figures);
  const form = byId("rule-filter");
  const controls = form.elements;
  const columns = [
    itemsColumn("If a basket has", "given"),
    itemsColumn("it tends to have", "then"),
    figureColumn("Baskets", "count", whole),
    figureColumn("Support", "support", paddedPercent),
    figureColumn("Confidence", "confidence", paddedPercent),
    figureColumn("Lift", "lift", paddedDigits),
  ];
  const table = new Table("rules-table", columns, "rule");
  let ranking;

  async function update() {
    const terms = searchTerms(controls.search.value);
    const ranked = filteredRules(rules, controls, terms);
    table.show(ranked, controls.ranking.value === ranking ? null : controls.ranking.value);
    ranking = controls.ranking.value;
    await drawGraph(ranked, ranking, terms.length, seek);
    await drawScatter(ranked);
    const share = ranked.length < rules.length ? `${whole(ranked.length)} of ` : "";
    controls.tally.value = share + counted(rules.length, "rule");
  }

  function seek(item) {
    controls.search.value = `"${item.name}"`;
    controls.side.value = "all";
    update();
  }

  onInput(form, update);
  return update();
}
