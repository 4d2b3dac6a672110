// Numbers and names as text. A name reaches the page only as a text node, or through `plotText`.

const whole = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const paddedDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 })
  .format;
const percent = (share) => `${threeDigits(100 * share)}%`;
const paddedPercent = (share) => `${paddedDigits(100 * share)}%`;
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Cuts from the middle, since names of one family often differ only at the end. */
function shortened(name, most) {
  const letters = [...name];
  if (letters.length <= most) return name;
  const tail = Math.floor(most / 3);
  return `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}

/** Plotly reads a few tags and entities in every label. */
function plotText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** What a search box asks for: tests that each must pass on some item. A name in quotes is matched whole. */
function searchTerms(text) {
  const typed = text.trim();
  if (/^".+"$/.test(typed) && !/"\s*,\s*"/.test(typed)) return [(item) => item.name === typed.slice(1, -1)];
  const parts = typed
    .toLowerCase()
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
  return parts.map((part) =>
    /^".+"$/.test(part) ? (item) => item.folded === part.slice(1, -1) : (item) => item.folded.includes(part),
  );
}

const matchesAll = (terms, items) => terms.every((term) => items.some(term));
