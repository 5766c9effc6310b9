// The bottom panel, which says in words what is selected and links to what goes with it.

const joinFacts = (facts) => facts.filter(Boolean).join(" · ");

class DetailsView {
  element = byId("details");

  addRow(heading, text = "", className = "") {
    const row = make(this.element, "div", className);
    if (heading) make(row, "b", "", heading);
    row.append(text);
    return row;
  }

  /** A row of links, unless there are none. `link` gives the text and the target of an item. */
  addLinks(heading, items, link) {
    const row = items.length && this.addRow(heading);
    for (const item of items) makeLink(row, ...link(item));
  }

  addTiles(heading, tiles) {
    this.addLinks(heading, tiles, (tile) => [tile.label, { tile }]);
  }

  show(selection) {
    // The link that is about to go would take the keyboard's focus with it.
    if (this.element.contains(document.activeElement)) this.element.focus();
    this.element.replaceChildren();
    this.element.scrollTop = 0;
    if (selection.isOnArrow) {
      for (const arrow of selection.arrows) this.showArrow(arrow);
    } else {
      this.showPlace(selection);
    }
    for (const { kind, text, notes } of selection.statements.flatMap(problemsOf)) {
      this.addRow(kind, text, `problem ${kind}`);
      this.addLinks("", notes, (note) => [note.text, { line: note.line }]);
    }
    if (selection.isOnArrow) return;
    this.showNames(selection);
    // A line of the front end stands for too many ops to tell of each.
    if (!selection.target.file) this.showOp(selection);
  }

  showPlace({ target, line, statements: chosen, ops }) {
    const inCpp = chosen.flatMap(cppLinesOf);
    const cppText = inCpp.length && `C++ ${formatLines(inCpp)}`;
    if (target.file) {
      const lines = chosen.flatMap((statement) => statement.lines);
      this.addRow(`${target.file.path}:${target.fileLine}`,
        line ? joinFacts([`.pto ${formatLines(lines)}`, cppText]) : "gives no op of this input");
      this.addLinks("Ops", ops, (op) => [describeOp(op), { op }]);
    } else if (line) {
      const [origin] = originsOf(chosen[0]);
      this.addRow(`Line ${chosen[0]?.lines[0] ?? line}`, joinFacts([
        ops[0] && `${ops[0].name} on ${ops[0].pipes.map((pipe) => data.pipes[pipe]).join(", ")}`,
        cppText, origin && `from ${describeOrigin(origin)}`,
      ]));
    } else if (target.cppLine) {
      this.addRow(`C++ line ${target.cppLine}`, "comes from no line of the source");
    } else {
      this.addRow("Select", "a line, a name, an op, a tile or a flag to see its counterparts.");
      this.addRow("Keys", "/: search · Tab: next panel · ↑ ↓: lines · ← →: names in a line, ops in the chart · + − 0: zoom · Esc: clear");
    }
  }

  showArrow(arrow) {
    this.addRow("", describeArrow(arrow), arrow.fault ? "error" : "");
    const inCpp = arrow.cppLines ?? statementsOf(arrow.sites ?? []).flatMap(cppLinesOf);
    this.addLinks("C++", inCpp.toSorted(ascending), (cppLine) =>
      [`${/\w+/.exec(cppLines[cppLine - 1])}, line ${cppLine}`, { cppLine }]);
    this.addLinks("Orders", arrow.ops.toReversed(), (op) => [describeOp(op), { op }]);
    const tiles = findProtected(arrow);
    if (tiles.length) this.addTiles("Protects", tiles);
    else if (arrow.subject) this.addRow("Protects", arrow.subject);
  }

  showNames({ values, variables, tiles }) {
    for (const value of values) {
      const [origin] = originsOf(statements[value.line]);
      this.addRow(value.ssa, joinFacts([
        value.names.length && `named ${value.names.join(" or ")}`,
        `defined at line ${value.line}`,
        value.variables.length && `${value.variables.map((each) => each.name).join(", ")} in C++`,
        origin && value.line !== selection.line && `from ${describeOrigin(origin)}`,
      ]));
    }
    const others = unique(variables.flatMap((variable) => variable.values)).filter((value) => !values.includes(value));
    this.addLinks("Same variable", others, (value) => [value.ssa, { value }]);
    for (const tile of tiles) {
      this.addRow("Tile", describeTile(tile));
      this.addLinks("Shares bytes with", findSharers(tile), (other) =>
        [`${other.label} (${describeSharing(tile, other)})`, { tile: other }]);
    }
  }

  showOp({ owner, ops: [op], arrows, peers, line }) {
    this.addLinks(op?.fifo?.pushes ? "Popped by" : "Pushed by", peers, (peer) =>
      [`${describeOp(peer)}, in ${peer.owner.name}`, { op: peer }]);
    for (const arrow of arrows.filter((each) => !each.fault || each.later.line !== line))
      makeLink(this.addRow(""), describeArrow(arrow), { arrow }, arrow.fault ? "error" : "");
    const isLiveHere = ({ spans }) => spans.some(([begin, end]) => begin < op.column + 1 && op.column < end);
    if (op) this.addTiles("Live", owner.tiles.filter(isLiveHere));
  }
}
