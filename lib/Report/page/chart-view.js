// Keeps the chart on the selection, and gives it zoom and keys.

class ChartView extends Chart {
  marked = [];

  constructor() {
    super();
    byId("program-order").hidden = false;
    const zooms = {
      "+": () => this.zoom(this.columnWidth * 1.5),
      "-": () => this.zoom(this.columnWidth / 1.5),
      0: () => this.zoom(this.fit(this.owner)),
    };
    byId("zoom-in").addEventListener("click", zooms["+"]);
    byId("zoom-out").addEventListener("click", zooms["-"]);
    byId("zoom-fit").addEventListener("click", zooms[0]);
    this.element.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (hasModifier(event) || !(step || event.key in zooms)) return;
      event.preventDefault();
      if (step) this.move(step);
      else zooms[event.key]();
    });
  }

  zoom(columnWidth) {
    const { element, owner } = this;
    const middle = (element.scrollLeft + element.clientWidth / 2) / this.columnWidth;
    this.draw(owner, Math.min(300, Math.max(columnWidth, Math.min(80, this.fit(owner)))));
    element.scrollLeft = middle * this.columnWidth - element.clientWidth / 2;
    this.show(selection);
  }

  /** Selects the op that is `step` columns from the selection. */
  move(step) {
    const { ops } = this.owner;
    const from = selection.ops[0]?.column ?? bisect(ops, (op) => op.line >= (selection.line ?? 0)) - (step > 0);
    if (ops.length) select({ op: ops[Math.max(0, Math.min(ops.length - 1, from + step))] });
  }

  show({ target, owner, ops, arrows, tiles, values, variables, peers, relatedTiles }) {
    if (owner !== this.owner) this.draw(owner, Math.max(80, Math.min(200, this.fit(owner))));
    const findShapes = (things) => things.flatMap((thing) => this.shapes.get(thing) ?? []);
    for (const shape of this.marked) shape.classList.remove("chosen", "related");
    const [chosen, related] = [findShapes([...ops, ...arrows, ...tiles]), findShapes([...peers, ...relatedTiles])];
    for (const shape of chosen) shape.classList.add("chosen");
    for (const shape of related) shape.classList.add("related");
    this.marked = [...chosen, ...related];

    const op = ops.find((each) => each.owner === owner);
    this.cursor.setAttribute("width", op ? this.columnWidth : 0);
    if (op) this.cursor.setAttribute("x", this.x(op.column));
    if (chosen[0]) this.reveal(chosen[0]);
    // A tile that was picked matters more than the op in whose line it was.
    const boxes = target.tile || values.length || variables.length ? findShapes(tiles) : [];
    const box = boxes.find((each) => this.isInColumns(each.getBBox())) ?? boxes[0];
    if (box) this.reveal(box);
  }

  isInColumns({ x, width }) {
    const { scrollLeft, clientWidth } = this.element;
    const seen = Math.min(x + width, scrollLeft + clientWidth - gutterWidth) - Math.max(x, scrollLeft);
    return seen >= Math.min(width, clientWidth / 4) - 1;
  }

  reveal(shape) {
    const { element } = this;
    const box = shape.getBBox();
    if (!this.isInColumns(box)) element.scrollLeft = box.x - element.clientWidth / 3;
    const height = Math.min(box.height, element.clientHeight);
    if (box.y < element.scrollTop || box.y + height > element.scrollTop + element.clientHeight)
      element.scrollTop = box.y - (element.clientHeight - height) / 2;
  }
}
