// The views of the front end's file, of the .pto text and of the C++.

const stringPattern = String.raw`"(?:[^"\\]|\\.)*"`;
const anyOf = (...patterns) => new RegExp(patterns.join("|"), "g");
const statementsOf = (ops) => ops.map((op) => statements[op.line]).filter(Boolean);

class SourceView extends Pane {
  constructor() {
    const type = String.raw`![\w.]+(?:<(?:[^<>]|<[^<>]*>)*>)?|(?:index|b?f\d+|u?i\d+)\b`;
    super(byId("pto"), {
      pattern: anyOf(
        String.raw`(?<aside>//.*|${stringPattern})`,
        String.raw`(?<type> ?: (?=!)(?:${type})(?:(?:,| ->) (?:${type}))*| loc\(.*\)$)`,
        String.raw`(?<name>%[\w.$-]+)`,
        String.raw`(?<call>\b(?:pto|scf|func)\.[\w.]+(?= |\(|\[|$)(?! =))`),
      pick: (line) => ({ line }),
    });
    this.load(sourceLines);
    for (const { kind, line } of data.diagnostics)
      if (kind === "error") this.rows[line - 1]?.classList.add("faulty");
  }

  show({ line, statements: chosen, peers, values }) {
    this.mark({
      lines: chosen.flatMap((statement) => statement.lines),
      related: statementsOf(peers).flatMap((statement) => statement.lines),
      names: values.flatMap((value) => this.occurrences(value.ssa, value.lines)),
    });
    this.reveal(line);
  }
}

class CppView extends Pane {
  constructor() {
    super(byId("cpp"), {
      pattern: anyOf(
        String.raw`(?<aside>//.*|${stringPattern})`,
        String.raw`(?<call>\bT[A-Z0-9_]{2,}(?=[<(])|\b(?:set_flag|wait_flag|pipe_barrier)\b)`,
        String.raw`(?<name>\b[A-Za-z_]\w*)`),
      isName: (text) => variablesNamed.has(text),
      pick: (cppLine) => ({ cppLine }),
    });
    this.load(cppLines);
    if (!data.code) make(this.element, "p", "", "The translation stopped before it wrote any C++.");
  }

  /** The lines from that of `variable` until its function ends or its name is declared again. */
  findScope({ name, cppLine }) {
    const next = variablesNamed.get(name).find((each) => each.cppLine > cppLine)?.cppLine ?? Infinity;
    const end = Math.min(next, cppLines.indexOf("}", cppLine) + 1);
    return Array.from({ length: end - cppLine }, (_, index) => cppLine + index);
  }

  show({ target, statements: chosen, arrows, isOnArrow, peers, variables }) {
    const flagLines = arrows.flatMap((arrow) => arrow.cppLines ?? []);
    this.mark({
      lines: [target.cppLine, ...chosen.flatMap(cppLinesOf), ...(isOnArrow ? flagLines : [])],
      related: [...statementsOf(peers).flatMap(cppLinesOf), ...flagLines],
      names: variables.flatMap((variable) => this.occurrences(variable.name, this.findScope(variable))),
    });
    const declaration = (target.tile || target.value || target.variable) && variables[0]?.cppLine;
    this.reveal(target.cppLine || declaration || cppLinesOf(chosen[0]).at(-1) || variables[0]?.cppLine || flagLines[0]);
  }
}

/** Shows one of the `files` at a time. */
class PythonView extends Pane {
  constructor(files) {
    const authorNames = new Set(allValues.flatMap((value) => value.names));
    super(byId("python"), {
      pattern: anyOf(
        String.raw`(?<aside>#.*|${stringPattern}|'(?:[^'\\]|\\.)*')`,
        String.raw`(?<call>\b(?:def|for|if|elif|else|while|with|return)\b)`,
        String.raw`(?<name>(?<![.\w])[A-Za-z_]\w*)`),
      isName: (text) => authorNames.has(text),
      pick: (line) => ({ file: this.file, fileLine: this.findStart(line), pickedLine: line }),
    });
    Object.assign(this, { files, chooser: byId("file") });
    for (const { path } of files) make(this.chooser, "option", "", path.split(/[/\\]/).slice(-2).join("/")).title = path;
    this.chooser.addEventListener("change", () => this.open(files[this.chooser.selectedIndex]));
    byId("python-section").hidden = false;
    this.open(files[0]);
  }

  open(file) {
    this.file = file;
    this.chooser.selectedIndex = this.files.indexOf(file);
    this.load(splitLines(file.text));
    for (const line of file.origins.keys()) this.rows[line - 1]?.classList.add("cited");
    this.reveal([...file.origins.keys()][0]);
  }

  /** The cited line whose open brackets `line` continues, or else that line. */
  findStart(line) {
    const start = Math.max(...[...this.file.origins.keys()].filter((each) => each <= line), 0);
    let depth = 0;
    for (let each = start; each < line; ++each) {
      const code = this.lines[each - 1]?.replace(/"[^"]*"|'[^']*'|#.*/g, "") ?? "";
      depth += code.split(/[([{]/).length - code.split(/[)\]}]/).length;
      if (depth <= 0) return line;
    }
    return start;
  }

  show({ target, statements: chosen, peers, values }) {
    const cited = target.file ? [target] : chosen.flatMap(originsOf).filter(({ file }) => file.text);
    if (cited.length && cited[0].file !== this.file) this.open(cited[0].file);
    const findLines = (places) => unique(places.filter(({ file }) => file === this.file).map((each) => each.fileLine));
    const lines = unique([target.pickedLine, ...findLines(cited)]);
    const findUses = (value) => findLines(value.lines.flatMap((line) => originsOf(statements[line])));
    this.mark({
      lines,
      related: findLines(statementsOf(peers).flatMap(originsOf)),
      names: values.flatMap((value) => value.names.flatMap((name) => this.occurrences(name, unique([...lines, ...findUses(value)])))),
    });
    this.reveal(lines[0]);
  }
}
