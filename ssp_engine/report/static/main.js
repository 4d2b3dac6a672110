// Unpacks the figures and Plotly, and fills each part that the page has.

const PARTS = {
  "items-chart": drawCommonestItems,
  "baskets-chart": drawBasketLengths,
  "rule-filter": showRules,
  "itemsets-chart": drawCensus,
  "itemsets-table": showItemsets,
  "memory-chart": drawMemory,
};

/** Undoes `packed` of assets.py. */
function unpacked(id) {
  const letters = atob(byId(id).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

/** In a notebook's frame, a link within the page would load the notebook's own address. */
function scrollByLinks() {
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.onclick = (event) => {
      event.preventDefault();
      document.querySelector(link.getAttribute("href")).scrollIntoView();
    };
  }
}

async function main() {
  scrollByLinks();
  const [text, plotly] = await Promise.all([unpacked("packed-figures"), unpacked("packed-plotly")]);
  document.head.append(element("script", { text: plotly }));
  const figures = JSON.parse(text);
  figures.items = new Map(
    figures.items.map(([number, name, count]) => [
      number,
      { number, name, count, folded: name.toLowerCase() },
    ]),
  );
  for (const [id, fill] of Object.entries(PARTS)) {
    if (!byId(id)) continue;
    await fill(figures);
    await new Promise((resolve) => setTimeout(resolve)); // lets the browser paint what is done
  }
  document.body.classList.add("drawn");
}

main();
