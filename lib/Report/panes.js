// The source and the C++: numbered lines whose names can be chosen.

const lineHeight = 17;
const chunkLines = 64;

class Pane {
  /** Each named group of `pattern` is the class of the text that it matches. */
  constructor(element, text, pattern) {
    Object.assign(this, { element, pattern, rows: [], chosen: [], line: 0 });
    this.lines = text ? text.replace(/\n$/, "").split(/\r?\n/) : [];
    for (let first = 0; first < this.lines.length; first += chunkLines) {
      const chunk = make(element, "div", "chunk");
      const lines = this.lines.slice(first, first + chunkLines);
      chunk.style.containIntrinsicHeight = `${lines.length * lineHeight}px`;
      for (const line of lines) {
        const row = make(chunk, "div", "line", line);
        row.dataset.line = this.rows.push(row);
        row.id = `${element.id}-${row.dataset.line}`;
        row.role = "option";
      }
      // Lines are split into tokens only as they come into sight.
      chunk.addEventListener("contentvisibilityautostatechange", (event) => {
        if (!event.skipped) lines.forEach((_, index) => this.names(first + index + 1));
      });
    }
  }

  /** The elements of the names in a line. */
  names(line) {
    const row = this.rows[line - 1];
    if (!row) return [];
    if (!row.isSplit) {
      row.isSplit = true;
      row.textContent = "";
      const text = this.lines[line - 1];
      let end = 0;
      for (const match of text.matchAll(this.pattern)) {
        const kind = Object.keys(match.groups).find((key) => match.groups[key]);
        if (kind === "name" && !this.isName(match[0])) continue;
        row.append(text.slice(end, match.index));
        make(row, "span", kind === "type" && /alloc_|func\.func/.test(text) ? "aside" : kind, match[0]);
        end = match.index + match[0].length;
      }
      row.append(text.slice(end));
    }
    return [...row.querySelectorAll(".name")];
  }

  isName() {
    return true;
  }

  /** The elements that spell `name`, from line `first` up to but without `end`. */
  occurrences(name, first, end) {
    const found = [];
    for (let line = first; line < end; ++line)
      if (this.lines[line - 1]?.includes(name))
        found.push(...this.names(line).filter((each) => each.textContent === name));
    return found;
  }

  /** Highlights lines and names, and brings `line` into sight. */
  choose(lines, names, line = lines[0]) {
    for (const element of this.chosen) {
      element.classList.remove("chosen");
      element.ariaSelected = null;
    }
    const rows = lines.map((each) => this.rows[each - 1]).filter(Boolean);
    this.chosen = [...rows, ...names];
    for (const element of this.chosen) element.classList.add("chosen");
    for (const row of rows) row.ariaSelected = "true";
    if (!this.rows[line - 1]) return;
    this.line = line;
    this.element.setAttribute("aria-activedescendant", this.rows[line - 1].id);
    const { scrollTop, clientHeight } = this.element;
    const top = (line - 1) * lineHeight;
    if (top < scrollTop || top + lineHeight > scrollTop + clientHeight)
      this.element.scrollTop = top - clientHeight / 3;
  }

  /** Calls `select(line, name)` when the mouse or the keyboard picks something. */
  listen(select) {
    let nameIndex = -1;
    this.element.addEventListener("click", ({ target }) => {
      const line = +target.closest(".line")?.dataset.line;
      if (!line) return;
      nameIndex = this.names(line).indexOf(target);
      select(line, nameIndex < 0 ? undefined : target.textContent);
    });
    this.element.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      const page = Math.floor(this.element.clientHeight / lineHeight);
      const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
      const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (down) {
        nameIndex = -1;
        select(Math.max(1, Math.min(this.lines.length, this.line + down)));
      } else if (across && this.line) {
        const names = this.names(this.line);
        nameIndex = Math.max(-1, Math.min(names.length - 1, nameIndex + across));
        names[nameIndex]?.scrollIntoView({ block: "nearest", inline: "nearest" });
        select(this.line, names[nameIndex]?.textContent);
      } else {
        return;
      }
      event.preventDefault();
    });
  }
}

const ptoType = String.raw`![\w.]+(?:<(?:[^<>]|<[^<>]*>)*>)?|(?:index|b?f\d+|u?i\d+)\b`;
const source = new Pane(byId("pto"), data.source, new RegExp([
  String.raw`(?<aside>//.*|"(?:[^"\\]|\\.)*")`,
  String.raw`(?<type> : (?=!)(?:${ptoType})(?:(?:,| ->) (?:${ptoType}))*| loc\(.*\)$)`,
  String.raw`(?<name>%[\w.$-]+)`,
  String.raw`(?<call>\b(?:pto|scf|func)\.[\w.]+(?= |\(|\[|$)(?! =))`,
].join("|"), "g"));

const cpp = new Pane(byId("cpp"), data.code,
  /(?<aside>\/\/.*|"(?:[^"\\]|\\.)*")|(?<call>\bT[A-Z0-9_]{2,}(?=[<(])|\b(?:set_flag|wait_flag|pipe_barrier)\b)|(?<name>\b[A-Za-z_]\w*)/g);
const cppNames = Map.groupBy(data.names, (each) => each.name);
cpp.isName = (text) => cppNames.has(text);
if (!data.code) make(cpp.element, "p", "", "The translation stopped before it wrote any C++.");

