// Finds values, tiles, ops and functions by any of their names.

const mostResults = 50;

class Search {
  input = byId("search");
  list = byId("results");
  results = [];

  constructor() {
    const { input, list } = this;
    input.addEventListener("input", () => this.find());
    input.addEventListener("focus", () => this.find());
    input.addEventListener("blur", () => this.setOpen(false));
    input.addEventListener("keydown", (event) => this.press(event));
    // The input keeps the keyboard's focus, or the list would close before the click.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("click", ({ target }) => this.choose([...list.children].indexOf(target.closest("li"))));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === input || hasModifier(event)) return;
      event.preventDefault();
      input.select();
      input.focus();
    });
  }

  /** Each has `names`, of which the first is shown, a `kind`, a `line` and a `target`. */
  listEntries() {
    const entry = (kind, names, line, target) => ({ kind, names: unique(names), line, target });
    return [
      ...allValues.map((value) => entry(value.tileIds.length ? "tile" : "value",
        [...value.names, value.ssa, ...value.variables.map((each) => each.name)], value.line, { value })),
      ...allVariables.filter((each) => !each.values.length).map((variable) =>
        entry("variable", [variable.name], variable.line, { variable, cppLine: variable.cppLine })),
      ...functions.map(({ name, line }) => entry("function", [name], line, { line })),
      ...allOps.map((op) => entry("op", [op.name], op.line, { op })),
    ];
  }

  setOpen(isOpen) {
    this.list.hidden = !isOpen;
    this.input.ariaExpanded = `${isOpen}`;
  }

  /** Whole names come first, then beginnings, then the rest; among equals, tiles do. */
  find() {
    const simplify = (name) => name.toLowerCase().replace(/^(?:[%@]|pto\.)/, "");
    const query = simplify(this.input.value.trim());
    this.setOpen(Boolean(query));
    this.results = [];
    if (!query) return;
    const score = (name) => (name === query) + name.startsWith(query) + name.includes(query);
    const found = (this.entries ??= this.listEntries())
      .map((entry) => ({ ...entry, score: Math.max(...entry.names.map((name) => score(simplify(name)))) }))
      .filter((entry) => entry.score)
      .sort((a, b) => b.score - a.score || (b.kind === "tile") - (a.kind === "tile"));
    this.results = found.slice(0, mostResults);
    this.list.replaceChildren();
    this.results.forEach(({ kind, names: [name, ...others], line }, index) => {
      const item = Object.assign(make(this.list, "li", "", name), { id: `result-${index}`, role: "option" });
      make(item, "span", "aside", ` ${joinFacts([kind, line && `line ${line}`, others.join(", ")])}`);
    });
    if (found.length > mostResults) make(this.list, "li", "aside", `and ${found.length - mostResults} more`);
    if (!found.length) make(this.list, "li", "aside", "Nothing has that name.");
    this.moveTo(0);
  }

  moveTo(index) {
    if (!this.results[index]) return;
    this.index = index;
    [...this.list.children].forEach((item, each) => (item.ariaSelected = `${each === index}`));
    this.list.children[index].scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", `result-${index}`);
  }

  choose(index) {
    if (!this.results[index]) return;
    this.moveTo(index);
    this.setOpen(false);
    select(this.results[index].target);
  }

  press(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step && this.results.length) {
      this.setOpen(true);
      this.moveTo(this.index + step);
    } else if (event.key === "Enter") {
      // Once one is chosen, Enter goes on to the next.
      this.choose((this.index + this.list.hidden) % this.results.length);
    } else if (event.key === "Escape" && !this.list.hidden) {
      this.setOpen(false);
      event.stopPropagation();
    } else {
      return;
    }
    event.preventDefault();
  }
}
