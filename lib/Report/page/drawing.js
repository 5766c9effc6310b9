// What the chart and the timeline have in common.

const letterWidth = 6.7;
/** From loads through compute to stores, so that most arrows point down. */
const laneOrder = ["S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3"].map((name) => data.pipes.indexOf(name));

function draw(parent, tag, className, attributes, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.setAttribute("class", className);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

/** Makes `shape` stand for the target `selection`, with a tooltip. */
function bind(shape, selection, tooltip) {
  shape.selection = selection;
  draw(shape, "title", "", {}, tooltip);
}

/** As much of `text` as fits in `width`; nothing if that says too little. */
function clip(text, width) {
  const room = Math.floor((width - 4) / letterWidth);
  if (text.length <= room) return text;
  return room < 4 ? "" : `${text.slice(0, room - 1)}…`;
}

/**
 * Shows a section of `#drawings`, and lets its clicks, buttons and keys work. `view.zoom(factor)`
 * fits the whole if `factor` is 0, and `view.move(step)` selects a neighbour.
 */
function openDrawing(section, view) {
  section.hidden = false;
  const zooms = { "+": 1.5, "-": 1 / 1.5, 0: 0 };
  for (const button of section.querySelectorAll("[data-key]"))
    button.addEventListener("click", () => view.zoom(zooms[button.dataset.key]));
  section.querySelector(".fold").addEventListener("click", ({ currentTarget }) => {
    currentTarget.ariaExpanded = `${!section.classList.toggle("folded")}`;
    select(selection.target);
  });
  const element = section.querySelector(".drawing");
  element.addEventListener("click", ({ target }) => target.selection && select(target.selection));
  element.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (hasModifier(event) || !(step || event.key in zooms)) return;
    event.preventDefault();
    if (step) view.move(step);
    else view.zoom(zooms[event.key]);
  });
}
