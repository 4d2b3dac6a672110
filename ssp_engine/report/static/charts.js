// The look that all charts share, and the charts of the data and of the run.

const COLOURS = { ink: "#1d2733", muted: "#5a6675", grid: "#e8ecf1", bar: "#3b7fbd", warning: "#c2571a" };
const PHASE_COLOURS = ["#3b7fbd", "#2f9c8b", "#8a6bbf", "#d99a2b", "#7d8a99"];
const FONT = { family: getComputedStyle(document.body).fontFamily, size: 12, color: COLOURS.ink };
const MIB = 2 ** 20;
const FAR_BUDGET = 5; // a budget this many times the peak would flatten the curve, so it is only named

function axis(title, settings) {
  const heading = { text: title, standoff: 10, font: { color: COLOURS.muted } };
  return {
    title: heading,
    gridcolor: COLOURS.grid,
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ...settings,
  };
}

/** The buttons are listed, since Plotly's own choice has one that uploads the chart. */
function plot(id, traces, layout, buttons = ["toImage"]) {
  const shared = {
    font: FONT,
    margin: { l: 10, r: 10, t: 24, b: 10 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: COLOURS.muted, font: { ...FONT, size: 13 }, align: "left" },
  };
  const settings = {
    responsive: true,
    displaylogo: false,
    typesetMath: false, // a name may have dollar signs
    modeBarButtons: [buttons],
    toImageButtonOptions: { filename: id, scale: 2 },
  };
  return Plotly.react(byId(id), traces, { ...shared, ...layout }, settings);
}

function bars(settings) {
  return { type: "bar", marker: { color: COLOURS.bar }, hoverinfo: "text", cliponaxis: false, ...settings };
}

/** Round values between two positive ones, for a logarithmic scale. */
function roundValues(low, high) {
  const fine = [1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9];
  let values;
  for (const steps of [fine, [1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1]]) {
    values = [];
    for (let decade = Math.floor(Math.log10(low)); decade <= Math.log10(high); decade++) {
      values.push(
        ...steps.map((step) => step * 10 ** decade).filter((value) => low <= value && value <= high),
      );
    }
    if (values.length <= 9) break;
  }
  return values.length > 1 ? values : [...new Set([low, high])];
}

function drawCommonestItems({ commonest, items, transactions }) {
  const shown = commonest.map((number) => items.get(number));
  const supports = shown.map((item) => item.count / transactions);
  const trace = bars({
    orientation: "h",
    x: supports.map((support) => 100 * support),
    y: commonest,
    text: supports.map(paddedPercent),
    textposition: "outside",
    hovertext: shown.map((item) => `${plotText(item.name)}<br>${counted(item.count, "basket")}`),
  });
  return plot("items-chart", [trace], {
    height: Math.max(180, 80 + 19 * shown.length),
    xaxis: axis("Share of baskets", { ticksuffix: "%", range: [0, 116 * supports[0]] }),
    yaxis: axis("", {
      range: [shown.length - 0.5, -0.5],
      tickvals: commonest,
      ticktext: shown.map((item) => plotText(shortened(item.name, 36))),
      ticklabelstandoff: 6,
      showgrid: false,
    }),
  });
}

function drawBasketLengths({ basketLengths, longBaskets, commonest }) {
  const total = sum(basketLengths) + longBaskets;
  const hover = (baskets, size) => `${size}: ${counted(baskets, "basket")} (${percent(baskets / total)})`;
  const lengths = [...basketLengths.keys()].filter((length) => basketLengths[length]);
  const traces = [
    bars({
      x: lengths,
      y: lengths.map((length) => basketLengths[length]),
      hovertext: lengths.map((length) => hover(basketLengths[length], counted(length, "item"))),
      width: 0.8,
    }),
  ];
  const last = basketLengths.length - 1;
  if (longBaskets) {
    const words = { text: [`over ${last}`], textposition: "outside", constraintext: "none" };
    const hovertext = [hover(longBaskets, `Over ${last} items`)];
    traces.push(
      bars({
        x: [last + 7],
        y: [longBaskets],
        width: 4,
        marker: { color: COLOURS.warning },
        hovertext,
        ...words,
      }),
    );
  }
  return plot("baskets-chart", traces, {
    height: Math.max(300, 80 + 19 * commonest.length),
    barmode: "overlay",
    xaxis: axis("Items in the basket", {
      showgrid: false,
      range: [-0.6, longBaskets ? last + 14 : last + 0.6],
      dtick: last < 12 ? 1 : undefined,
    }),
    yaxis: axis("Baskets", {
      tickformat: ",d",
      dtick: Math.max(...basketLengths, longBaskets) < 10 ? 1 : undefined,
    }),
  });
}

/** One area for each stretch of a phase. A sample stands for the time since the one before. */
function memoryAreas(timeline, x, y) {
  const phases = [...new Set(timeline.map((sample) => sample.phase))];
  const areas = [];
  timeline.forEach((sample, place) => {
    const before = timeline[place - 1];
    if (sample.phase !== before?.phase) {
      const color = PHASE_COLOURS[phases.indexOf(sample.phase) % PHASE_COLOURS.length];
      areas.push({
        name: sample.phase,
        legendgroup: sample.phase,
        showlegend: !areas.some((area) => area.name === sample.phase),
        x: [before ? x(before) : 0],
        y: [y(sample.used)],
        hovertext: [""],
        hoverinfo: "text",
        mode: "lines",
        line: { color, shape: "vh" },
        fill: "tozeroy",
        fillcolor: `${color}44`,
      });
    }
    const area = areas.at(-1);
    area.x.push(x(sample));
    area.y.push(y(sample.used));
    area.hovertext.push(
      `${threeDigits(sample.used / MIB)} MiB of ${whole(Math.round(sample.budget / MIB))} MiB, ${sample.phase}`,
    );
  });
  return areas;
}

function drawMemory({ timeline }) {
  const end = timeline.at(-1);
  const [unit, seconds] =
    end.seconds > 7200 ? ["Hours", 3600] : end.seconds > 180 ? ["Minutes", 60] : ["Seconds", 1];
  const x = (sample) => sample.seconds / seconds;
  const y = (bytes) => bytes / MIB;
  const peak = Math.max(...timeline.map((sample) => sample.used));
  const budgets = timeline.map((sample) => sample.budget);
  const near = budgets.filter((budget) => budget <= FAR_BUDGET * peak);
  const traces = memoryAreas(timeline, x, y);
  if (near.length) {
    const line = { color: COLOURS.warning, dash: "dash", shape: "vh" };
    const points = { x: [0, ...timeline.map(x)], y: [budgets[0], ...budgets].map(y) };
    traces.push({ name: "budget", mode: "lines", line, hoverinfo: "skip", ...points });
  }
  const fullest = timeline.reduce((most, each) =>
    each.used / each.budget > most.used / most.budget ? each : most,
  );
  byId("memory-note").textContent =
    `The run took at most ${percent(fullest.used / fullest.budget)} of its budget of ` +
    `${whole(Math.round(y(fullest.budget)))} MiB${near.length ? "" : ", which lies far above the chart"}.` +
    (end.attempt ? " Dotted lines mark where it resumed." : "");
  const stops = timeline.filter((sample, place) => timeline[place + 1]?.attempt > sample.attempt).map(x);
  const dotted = {
    type: "line",
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { color: COLOURS.muted, dash: "dot", width: 1 },
  };
  return plot("memory-chart", traces, {
    height: 300,
    showlegend: true,
    hovermode: "x",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    shapes: stops.map((stop) => ({ ...dotted, x0: stop, x1: stop })),
    xaxis: axis(`${unit} of running`, {
      range: [0, x(end)],
      showgrid: false,
      ticks: "outside",
      tickcolor: COLOURS.grid,
    }),
    yaxis: axis("Memory (MiB)", { range: [0, 1.1 * y(Math.max(peak, ...near))] }),
  });
}
