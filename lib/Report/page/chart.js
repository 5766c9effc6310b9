// Draws a function's pipes and memories over one axis, with a column per op.

const gutterWidth = 84;
const margin = 14;
const laneHeight = 46;
const opHeight = 18;
const regionHeight = 16;
const deepestRegion = 5;
const letterWidth = 6.7;

function draw(parent, tag, className, attributes, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.setAttribute("class", className);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

/** As much of `text` as fits in `width`; nothing if that says too little. */
function clip(text, width) {
  const room = Math.floor((width - 4) / letterWidth);
  if (text.length <= room) return text;
  return room < 4 ? "" : `${text.slice(0, room - 1)}…`;
}

class Chart {
  constructor() {
    Object.assign(this, { element: byId("chart"), gutter: byId("gutter"), plot: byId("plot"), captions: [] });
    this.plot.addEventListener("click", ({ target }) => target.selection && select(target.selection));
    this.element.addEventListener("scroll", () => this.moveCaptions());
  }

  /** Captions stay in sight. */
  moveCaptions() {
    for (const caption of this.captions) caption.setAttribute("x", this.element.scrollLeft + margin);
  }

  /** The column width at which all of `owner` is in sight. */
  fit(owner) {
    return (this.element.clientWidth - gutterWidth - 2 * margin - 16) / (owner.ops.length || 1);
  }

  /** Afterwards `shapes` has the elements of each op, tile and arrow. */
  draw(owner, columnWidth) {
    Object.assign(this, { owner, columnWidth, y: 6, shapes: new Map(), captions: [] });
    this.gutter.replaceChildren();
    this.plot.replaceChildren();
    const head = draw(this.plot, "marker", "", {
      id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, orient: "auto",
      markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse",
    });
    draw(head, "path", "", { d: "M0 0L8 4L0 8z" });
    this.cursor = draw(this.plot, "rect", "cursor", {});
    // What went wrong comes first.
    const { true: full = [], false: others = [] } = Object.groupBy(owner.memories, (each) => each.excess > 0);
    full.forEach((memory) => this.drawMemory(memory));
    this.drawPipes();
    others.forEach((memory) => this.drawMemory(memory));
    this.cursor.setAttribute("height", this.y);
    this.gutter.setAttribute("width", gutterWidth);
    this.plot.setAttribute("width", Math.max(this.x(owner.ops.length) + margin, 700));
    for (const svg of [this.gutter, this.plot]) svg.setAttribute("height", this.y);
    this.moveCaptions();
  }

  x(column) {
    return margin + column * this.columnWidth;
  }

  /** Makes `shape` stand for `selection`, with a tooltip. */
  bind(shape, selection, tooltip) {
    shape.selection = selection;
    draw(shape, "title", "", {}, tooltip);
  }

  register(thing, shape) {
    if (!this.shapes.has(thing)) this.shapes.set(thing, []);
    this.shapes.get(thing).push(shape);
  }

  /** Long boxes repeat their label, so that one is always in sight. */
  label(text, left, width, y) {
    for (let offset = 0; offset === 0 || offset + 200 < width; offset += 1200) {
      const shown = clip(text, width - offset - 3);
      if (shown) draw(this.plot, "text", "", { x: left + offset + 4, y }, shown);
    }
  }

  drawPipes() {
    const { ops, regions, arrows } = this.owner;
    const used = new Set(ops.flatMap((op) => op.pipes));
    // From loads through compute to stores, so that most arrows point down.
    const lanes = ["S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3"]
      .map((name) => data.pipes.indexOf(name)).filter((pipe) => used.has(pipe));
    const shown = regions.filter((region) => region.depth <= deepestRegion);
    const top = this.y + regionHeight * shown.reduce((most, each) => Math.max(most, each.depth + 1), 0);
    const bottom = top + Math.max(1, lanes.length) * laneHeight;
    const middleOf = (pipe) => lanes.includes(pipe) ? top + (lanes.indexOf(pipe) + 0.5) * laneHeight : (top + bottom) / 2;

    for (const { label, line, loops, depth, begin, end } of shown) {
      const [x, y, width] = [this.x(begin), this.y + depth * regionHeight, (end - begin) * this.columnWidth];
      const bar = draw(this.plot, "rect", loops ? "region loop" : "region", { x, y, width, height: regionHeight - 2, rx: 3 });
      this.bind(bar, { line }, `${label}, line ${line}`);
      this.label(label, x, width, y + regionHeight / 2 - 1);
      if (width >= 24) draw(this.plot, "path", "edge", { d: `M${x} ${y + regionHeight}V${bottom}M${x + width} ${y + regionHeight}V${bottom}` });
    }
    for (const pipe of lanes) {
      const [y, name] = [middleOf(pipe), data.pipes[pipe]];
      draw(this.gutter, "text", "heading", { x: 12, y, "data-pipe": name }, name);
      draw(this.plot, "line", "rule", { x1: 0, x2: this.x(ops.length), y1: y, y2: y });
    }
    // A barrier that the input holds has a box instead.
    const captions = arrows.filter((arrow) => !arrow.sites?.[0].barrier).map((arrow) => this.drawArrow(arrow, middleOf, top, bottom));
    const gap = Math.min(6, this.columnWidth / 8);
    for (const op of ops) {
      for (const pipe of op.pipes) {
        const height = pipe === allPipes ? bottom - top - 8 : opHeight;
        const [x, y, width] = [this.x(op.column) + gap, middleOf(pipe), this.columnWidth - 2 * gap];
        const className = `box${op.flag || op.barrier ? " manual" : ""}${op.fault ? " fault" : ""}`;
        const box = draw(this.plot, "rect", className, { x, y: y - height / 2, width, height, rx: 3, "data-pipe": data.pipes[pipe] });
        this.bind(box, { op }, describeOp(op));
        this.register(op, box);
        const name = clip(op.flag ? `${op.flag.sets ? "set" : "wait"} ${op.flag.id}` : op.name, width);
        if (name) draw(this.plot, "text", "middle", { x: x + width / 2, y }, name);
      }
    }
    // A caption that would cover another is left to the tooltip.
    const ends = new Map();
    for (const { x, y, text, fault } of captions.filter((each) => each?.text).sort((a, b) => a.x - b.x)) {
      if (x < (ends.get(y) ?? 0)) continue;
      ends.set(y, x + text.length * 6.1 + 6);
      draw(this.plot, "text", fault ? "halo fault" : "halo faint", { x, y }, text);
    }
    this.y = bottom + 4;
  }

  /** Returns where its caption would go. */
  drawArrow(arrow, middleOf, top, bottom) {
    const { earlier, later, from, to, fault } = arrow;
    const isCarried = arrow.distance > 0 || earlier?.column >= later?.column;
    let d, caption;
    if (isBarrier(arrow)) {
      const x = this.x(arrow.wait) + (arrow.wait < this.owner.ops.length ? 0 : 4);
      d = to === allPipes ? `M${x} ${top + 4}V${bottom - 4}` : `M${x} ${middleOf(to) - 7}v14`;
    } else if (earlier && later) {
      const side = middleOf(to) > middleOf(from) ? 1 : -1;
      const [y1, y2] = [middleOf(from) + side * opHeight / 2, middleOf(to) + (from === to ? side : -side) * opHeight / 2];
      const [x1, x2] = [this.x(earlier.column + (isCarried ? 0.8 : 0.6)), this.x(later.column + (isCarried ? 0.2 : 0.4))];
      // It crosses the columns between two lanes, next to the one that waits.
      const level = y2 + (from === to ? side : -side) * 11;
      const turn = Math.sign(x2 - x1) * Math.min(4, Math.abs(x2 - x1) / 2);
      const [rise, fall] = [Math.sign(level - y1) * 4, Math.sign(y2 - level) * 4];
      d = `M${x1} ${y1}V${level - rise}q0 ${rise} ${turn} ${rise}H${x2 - turn}q${turn} 0 ${turn} ${fall}V${y2}`;
      const subject = fault ? "race" : unique(findProtected(arrow).map((tile) => tile.label.replace("%", ""))).join(", ") || (arrow.subject ?? "");
      caption = { x: x2 + 5, y: y2 + (from === to ? side : -side) * 6, fault, text: clip(subject, Math.min(170, 2 * this.columnWidth)) };
    } else {
      return;
    }
    const className = `arrow${isBarrier(arrow) ? " barrier" : isCarried ? " carried" : ""}${fault ? " fault" : ""}`;
    this.register(arrow, draw(this.plot, "path", className, { d }));
    this.bind(draw(this.plot, "path", "reach", { d }), { arrow }, describeArrow(arrow));
    return caption;
  }

  /**
   * Maps each edge of a tile to its distance below address 0. Heights follow
   * sizes, except that small tiles keep room for a label and unused bytes shrink.
   */
  scale(memory, tiles) {
    const edges = [...new Set([0, memory.capacity, ...tiles.flatMap(findSlotEdges)])]
      .sort((a, b) => a - b);
    const least = Math.max(1, Math.min(13, 6000 / edges.length));
    const perByte = Math.min(200, 22 * edges.length) / Math.max(memory.extent, 1);
    let height = 0;
    return new Map(edges.map((edge, index) => {
      const share = index && Math.max(least, (edge - edges[index - 1]) * perByte);
      return [edge, height += edge > memory.extent ? 14 : Math.min(share, 26)];
    }));
  }

  drawMemory(memory) {
    const { name, capacity, extent, peak, excess } = memory;
    const overflows = excess > 0;
    const all = this.owner.tiles.filter((tile) => tile.memory === name && tile.live.length);
    const tiles = all.filter((tile) => tile.address !== null);
    const heights = this.scale(memory, tiles);
    const fault = overflows ? " fault" : "";
    draw(this.gutter, "text", `heading${fault}`, { x: 12, y: this.y + 12 }, name);
    const unknown = all.length - tiles.length;
    const caption = draw(this.plot, "text", `caption${fault || " faint"}`, { y: this.y + 12 },
      `${overflows ? `Overflows by ${count(excess, "byte")}: takes` : "Takes"} ${formatBytes(extent)} of ${formatBytes(capacity)}. ` +
      `Peak: ${formatBytes(peak)} live at line ${memory.peakLine}.` +
      (unknown ? ` Not drawn: ${count(unknown, "tile")} placed at run time.` : ""));
    this.captions.push(caption);
    const top = this.y + 28;
    const bottom = top + [...heights.values()].at(-1);
    const yOf = (address) => top + heights.get(address);
    const [x, width] = [this.x(0), this.owner.ops.length * this.columnWidth];
    draw(this.plot, "rect", "ground", { x, y: top, width, height: bottom - top });

    let last = -Infinity;
    for (const edge of heights.keys()) {
      const y = yOf(edge);
      if (edge !== capacity && (y - last < 12 || Math.abs(y - yOf(capacity)) < 12)) continue;
      draw(this.gutter, "text", `end${edge === capacity ? fault : " faint"}`, { x: gutterWidth - 2, y: last = y }, `${edge}`);
    }
    if (overflows) draw(this.plot, "rect", "beyond", { x, y: yOf(capacity), width, height: bottom - yOf(capacity) });
    // From right to left, so that a label may run on until the next box in its row.
    const boxes = tiles.flatMap((tile) => tile.spans.map(([begin, end]) => ({ tile, begin, end })));
    const labels = [];
    const nextLeft = new Float64Array(Math.ceil(bottom - top) + 1).fill(x + width);
    for (const { tile, begin, end } of boxes.sort((a, b) => b.begin - a.begin)) {
      const [y, left] = [yOf(tile.address), this.x(begin)];
      const [height, length] = [yOf(tile.address + tile.bytes) - y, Math.max(2, this.x(end) - left)];
      const className = overflows && isLive(tile, memory.peakMoment) ? "box fault" : "box";
      const box = draw(this.plot, "rect", className, { x: left, y, width: length, height, "data-pipe": data.pipes[tile.pipe] ?? "" });
      this.bind(box, { tile }, describeTile(tile));
      this.register(tile, box);
      const slots = findSlotEdges(tile).map(yOf);
      for (const [slot, slotTop] of slots.slice(0, -1).entries()) {
        if (slot) draw(this.plot, "path", "slot", { d: `M${left} ${slotTop}h${length}`, "data-pipe": box.dataset.pipe });
        const middle = (slotTop + slots[slot + 1]) / 2;
        const room = nextLeft[Math.floor(middle - top)] - left;
        if (slots[slot + 1] - slotTop >= 10)
          labels.push([tile.slots > 1 ? `${tile.label} [${slot}]` : tile.label, left, Math.max(length, Math.min(room, 260)), middle]);
      }
      nextLeft.fill(left, Math.round(y - top), Math.round(y - top + height));
    }
    for (const label of labels) this.label(...label);
    draw(this.plot, "line", `limit${fault}`, { x1: 0, x2: x + width, y1: yOf(capacity), y2: yOf(capacity) });
    const peakX = this.x(memory.peakColumn);
    draw(this.plot, "line", `peak${fault}`, { x1: peakX, x2: peakX, y1: top - 4, y2: bottom + 12 });
    draw(this.plot, "text", `halo${fault || " faint"}`, { x: peakX + 4, y: bottom + 7 }, "peak");
    this.y = bottom + 16;
  }
}
