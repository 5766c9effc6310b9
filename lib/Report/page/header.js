// The top of the page: the function in sight, the settings, and the list of problems.

class HeaderView {
  constructor() {
    document.title = byId("title").textContent = data.input.split("/").pop();
    byId("title").title = data.input;
    for (const { name } of functions) make(byId("function"), "option", "", name);
    byId("chooser").hidden = functions.length < 2;
    byId("function").addEventListener("change", ({ target }) => select({ line: functions[target.selectedIndex].line }));
    for (const id of ["short", "tall"])
      byId(id).addEventListener("change", ({ target }) => document.body.classList.toggle(id, target.checked));
    byId("theme").addEventListener("change", ({ target }) => (document.documentElement.style.colorScheme = target.value));
    this.listProblems();
  }

  listProblems() {
    const byKind = Object.groupBy(data.diagnostics, (problem) => problem.kind);
    const kinds = ["error", "warning", "remark"].filter((kind) => byKind[kind]);
    byId("problems").hidden = !kinds.length;
    for (const kind of kinds) {
      make(byId("problem-count"), "div", kind, count(byKind[kind].length, kind));
      for (const { line, text } of byKind[kind]) {
        const message = `${line ? `Line ${line}: ` : ""}${text}`;
        makeLink(make(byId("problem-list"), "li", kind), message, { line }).title = message;
      }
    }
  }

  show({ owner }) {
    if (!owner || owner === this.owner) return;
    this.owner = owner;
    byId("function").selectedIndex = functions.indexOf(owner);
    // A wait that two sets may serve is one flag.
    const flags = unique(owner.arrows.filter((arrow) => arrow.ids?.length).map((arrow) => arrow.sites?.[1] ?? arrow));
    byId("summary").textContent = [
      data.chip, count(owner.ops.length, "op"), count(owner.tiles.length, "tile"),
      count(flags.length, "flag"), count(owner.arrows.filter(isBarrier).length, "barrier"),
    ].join(" · ");
    for (const memory of owner.memories.filter((each) => each.excess))
      make(byId("summary"), "b", "error", describeExcess(memory));
  }
}
