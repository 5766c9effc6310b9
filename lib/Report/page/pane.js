// Numbered lines of code whose names can be chosen.

const lineHeight = 17;
const chunkLines = 64;

class Pane {
  /**
   * Each named group of `pattern` is the class of the text that it matches, and `isName` has the
   * last word on the group `name`. `pick(line, name)` gives the target that the user picked.
   */
  constructor(element, { pattern, isName = () => true, pick }) {
    Object.assign(this, { element, pattern, isName, marked: [] });
    this.listen((line, name) => select({ ...pick(line, name), name }));
  }

  load(lines) {
    Object.assign(this, { lines, rows: [], line: 0 });
    this.element.replaceChildren();
    for (let first = 0; first < lines.length; first += chunkLines) {
      const chunk = make(this.element, "div", "chunk");
      const own = lines.slice(first, first + chunkLines);
      chunk.style.containIntrinsicHeight = `${own.length * lineHeight}px`;
      for (const line of own) {
        const row = make(chunk, "div", "line", line);
        row.dataset.line = this.rows.push(row);
        row.id = `${this.element.id}-${row.dataset.line}`;
        row.role = "option";
      }
      // Lines are split into tokens only as they come into sight.
      chunk.addEventListener("contentvisibilityautostatechange", (event) => {
        if (!event.skipped) own.forEach((_, index) => this.names(first + index + 1));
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
        // The type that a declaration gives is worth its room.
        const isDeclared = kind === "type" && /alloc_|func\.func/.test(text) && !match[0].startsWith(" loc(");
        make(row, "span", isDeclared ? "aside" : kind, match[0]);
        end = match.index + match[0].length;
      }
      row.append(text.slice(end));
    }
    return [...row.querySelectorAll(".name")];
  }

  /** The elements that spell `name` in `lines`. */
  occurrences(name, lines) {
    return lines.filter((line) => this.lines[line - 1]?.includes(name))
      .flatMap((line) => this.names(line).filter((each) => each.textContent === name));
  }

  /** Highlights `lines`, more faintly the `related` ones, and the elements `names`. */
  mark({ lines = [], related = [], names = [] }) {
    for (const element of this.marked) {
      element.classList.remove("chosen", "related");
      element.ariaSelected = null;
    }
    const [rows, others] = [lines, related].map((each) => unique(each.map((line) => this.rows[line - 1])));
    for (const element of [...rows, ...names]) element.classList.add("chosen");
    for (const row of rows) row.ariaSelected = "true";
    for (const row of others) row.classList.add("related");
    this.marked = [...rows, ...others, ...names];
  }

  /** Brings `line` into sight, from its start unless a chosen name or the pointer is further right. */
  reveal(line) {
    const { element } = this;
    const row = this.rows[line - 1];
    if (!row) return;
    this.line = line;
    element.setAttribute("aria-activedescendant", row.id);
    const top = (line - 1) * lineHeight;
    if (top < element.scrollTop || top + lineHeight > element.scrollTop + element.clientHeight)
      element.scrollTop = top - element.clientHeight / 3;
    if (this.isOnText) return;
    const name = this.cursor ?? row.querySelector(".name.chosen");
    const right = name ? name.getBoundingClientRect().right - row.getBoundingClientRect().left : 0;
    element.scrollLeft = right > element.clientWidth ? right - element.clientWidth * 0.8 : 0;
  }

  listen(choose) {
    let nameIndex = -1;
    this.element.addEventListener("click", ({ target, clientX }) => {
      const line = +target.closest(".line")?.dataset.line;
      if (!line) return;
      nameIndex = this.names(line).indexOf(target);
      const text = document.createRange();
      text.selectNodeContents(this.rows[line - 1]);
      // Text that was clicked stays under the pointer.
      this.isOnText = clientX <= text.getBoundingClientRect().right;
      choose(line, nameIndex < 0 ? undefined : target.textContent);
      this.isOnText = false;
    });
    this.element.addEventListener("keydown", (event) => {
      if (hasModifier(event) || event.shiftKey || !this.lines.length) return;
      const page = Math.floor(this.element.clientHeight / lineHeight);
      const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
      const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (down) {
        nameIndex = -1;
        choose(Math.max(1, Math.min(this.lines.length, this.line + down)));
      } else if (across && this.line) {
        const names = this.names(this.line);
        nameIndex = Math.max(-1, Math.min(names.length - 1, nameIndex + across));
        this.cursor = names[nameIndex];
        choose(this.line, this.cursor?.textContent);
        this.cursor = undefined;
      } else {
        return;
      }
      event.preventDefault();
    });
  }
}
