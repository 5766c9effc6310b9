// The data that Report.cpp writes, and helpers for all scripts. Lines count from 1.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Text from the input reaches the page only as text nodes: here, in `draw` and by `append`. */
function make(parent, tag, className = "", text = "") {
  const element = document.createElement(tag);
  if (className) element.className = className;
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

/** A button that selects `target`. */
function makeLink(parent, text, target, className = "") {
  const link = make(parent, "button", `link ${className}`, text);
  link.addEventListener("click", () => select(target));
  return link;
}

/** The first index of `items` at which `test` holds, given that it then keeps holding. */
function bisect(items, test) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Without repeats and absent items. */
const unique = (items) => [...new Set(items)].filter(Boolean);
const ascending = (a, b) => a - b;
const splitLines = (text) => (text ? text.replace(/\n$/, "").split(/\r?\n/) : []);
const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey;

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const formatBytes = (bytes) =>
  bytes < 1024 ? `${bytes} B` : `${+(bytes / 1024).toFixed(2)} KiB`;

/** `line 3`, or `lines 3-5, 9`. */
function formatLines(lines) {
  const runs = [];
  for (const line of unique(lines).sort(ascending)) {
    if (runs.at(-1)?.at(-1) === line - 1) runs.at(-1)[1] = line;
    else runs.push([line]);
  }
  return `${runs.flat().length > 1 ? "lines" : "line"} ${runs.map((run) => run.join("–")).join(", ")}`;
}
