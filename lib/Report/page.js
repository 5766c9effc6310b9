// Keeps the panes, the chart and the details on one selection.

const chart = new Chart(select);
let selection = {};

function addLink(parent, text, target, className = "") {
  make(parent, "button", `link ${className}`, text).addEventListener("click", () => {
    // The details are about to be replaced, and would take the focus with them.
    if (byId("details").contains(parent)) chart.element.focus();
    select(target);
  });
}

function showFunction(owner) {
  prepare(owner);
  byId("function").selectedIndex = functions.indexOf(owner);
  const flags = owner.arrows.filter((arrow) => arrow.ids?.length).length;
  const barriers = owner.arrows.filter((arrow) => arrow.ids?.length === 0).length +
    owner.ops.filter((op) => op.barrier).length;
  byId("summary").textContent = [
    data.chip, count(owner.ops.length, "op"), count(owner.tiles.length, "tile"),
    count(flags, "flag"), count(barriers, "barrier"),
  ].join(" · ");
  chart.show(owner, Math.max(80, Math.min(200, chart.fit(owner))));
}

/** The lines in which the SSA `name` that `line` uses means the same value. */
function findScope(name, line) {
  const owner = functionAt(line);
  const end = functions[functions.indexOf(owner) + 1]?.line ?? source.lines.length + 1;
  const escaped = name.replace(/[^\w%]/g, "\\$&");
  const definition = new RegExp(`${escaped}(?::\\d+)?(?:, %[^ ,]+)* = |${escaped}: `);
  let [first, last] = [line, line + 1];
  while (first > (owner?.line ?? 1) && !definition.test(source.lines[first - 1])) --first;
  while (last < end && !definition.test(source.lines[last - 1])) ++last;
  return [first, last];
}

/** What a name in the source stands for on both sides, and in memory. */
function resolveName(name, line, owner) {
  const [first, end] = findScope(name, line);
  const variables = data.names.filter((each) =>
    each.ssa.split("#")[0] === name && first <= each.line && each.line < end);
  const inCpp = variables.flatMap((each) =>
    cpp.occurrences(each.name, each.cppLine, cpp.lines.indexOf("}", each.cppLine) + 1));
  const tile = owner?.tiles.find((each) => each.name === name && each.line === first);
  return { first, variables, tile, inSource: source.occurrences(name, first, end), inCpp };
}

/**
 * Shows a source `line`, and within it perhaps an SSA `name`, an `op` or a
 * `tile`; or an `arrow`. `cppLine` is set if the C++ was picked.
 */
function select(target) {
  selection = target;
  const { arrow, name, cppLine } = target;
  const line = target.line ?? arrow?.later?.at[0];
  const owner = functionAt(line) ?? chart.owner;
  if (owner && owner !== chart.owner) showFunction(owner);

  const named = name?.startsWith("%") ? resolveName(name, target.nameLine ?? line, owner) : {};
  const tile = target.tile ?? named.tile ?? (name ? undefined : owner?.tiles.find((each) => each.line === line));
  const ops = arrow ? [arrow.later, arrow.earlier].filter(Boolean) : owner?.ops.filter((op) => op.at[0] === line) ?? [];
  const op = target.op ?? ops[0];
  const arrows = arrow ? [arrow] : owner?.arrows.filter((each) => ops.includes(each.earlier) || ops.includes(each.later)) ?? [];
  const lines = arrow ? ops.map((each) => each.at[0]) : line ? [line] : [];
  const cppLines = lines.flatMap((each) => cppLinesOf.get(each) ?? []);
  source.choose(lines, named.inSource ?? []);
  cpp.choose(cppLine ? [cppLine, ...cppLines] : cppLines, named.inCpp ?? [],
    cppLine ?? cppLines.at(-1) ?? named.variables?.[0]?.cppLine);
  if (owner) chart.choose([...ops, ...arrows, tile], op?.column ?? tile?.spans[0]?.[0]);
  showDetails({ line, cppLine, cppLines, name, named, tile, op, arrows, owner });
}

function showDetails({ line, cppLine, cppLines, name, named, tile, op, arrows, owner }) {
  const details = byId("details");
  details.replaceChildren();
  const addRow = (heading, text = "", className = "") => {
    const row = make(details, "div", className);
    make(row, "b", "", heading);
    row.append(text);
    return row;
  };
  if (line) {
    addRow(`Line ${line}`, [
      op && `${op.name} on ${op.pipes.map((pipe) => data.pipes[pipe]).join(", ")}`,
      cppLines.length && `C++ line ${cppLines.join(", ")}`,
      data.origins[line] && `from ${data.origins[line]}`,
    ].filter(Boolean).join(" · "));
  } else if (cppLine) {
    addRow(`C++ line ${cppLine}`, "comes from no line of the source");
  } else if (!arrows.length) {
    addRow("Select", "a line, a name, an op, a tile or a flag to see its counterparts.");
    addRow("Keys", "Tab: next panel · ↑ ↓: lines · ← →: names in a line, ops in the chart · + − 0: zoom · Esc: clear");
  }
  if (named.first) {
    addRow(name, [
      `defined at line ${named.first}`,
      named.variables.length && `${named.variables.map((each) => each.name).join(", ")} in C++`,
      data.origins[named.first] && `from ${data.origins[named.first]}`,
    ].filter(Boolean).join(" · "));
  }
  if (tile) addRow("Tile", describeTile(tile, owner));
  for (const problem of data.diagnostics.filter((each) => each.line === line)) {
    addRow(problem.error ? "Error" : "Warning", problem.text, "error");
    const notes = problem.notes.length && make(details, "div");
    for (const note of problem.notes) addLink(notes, note.text, { line: note.line });
  }
  for (const arrow of arrows.filter((each) => !each.fault || each.later.at[0] !== line))
    addLink(make(details, "div"), describeArrow(arrow), { arrow }, arrow.fault ? "error" : "");
  const live = op ? owner.tiles.filter((each) =>
    each.spans.some(([begin, end]) => begin < op.column + 1 && op.column < end)) : [];
  const row = live.length && addRow("Live");
  for (const each of live) addLink(row, each.name, { line: each.line, name: each.name, tile: each });
}

function zoom(columnWidth) {
  const { element } = chart;
  const middle = (element.scrollLeft + element.clientWidth / 2) / chart.columnWidth;
  chart.show(chart.owner, Math.min(300, Math.max(columnWidth, Math.min(80, chart.fit(chart.owner)))));
  element.scrollLeft = middle * chart.columnWidth - element.clientWidth / 2;
  select(selection);
}

function listen() {
  source.listen((line, name) => select({ line, name }));
  cpp.listen((cppLine, name) => {
    const variable = cppNames.get(name)?.findLast((each) => each.cppLine <= cppLine);
    select({ cppLine, line: sourceLineOf.get(cppLine), name: variable?.ssa.split("#")[0], nameLine: variable?.line });
  });
  document.addEventListener("keydown", ({ key }) => key === "Escape" && select({}));
  byId("short").addEventListener("change", ({ target }) => document.body.classList.toggle("short", target.checked));
  byId("tall").addEventListener("change", ({ target }) => document.body.classList.toggle("tall", target.checked));
  byId("theme").addEventListener("change", ({ target }) => (document.documentElement.style.colorScheme = target.value));
  byId("function").addEventListener("change", ({ target }) => select({ line: functions[target.selectedIndex].line }));

  const zooms = { "+": () => zoom(chart.columnWidth * 1.5), "-": () => zoom(chart.columnWidth / 1.5), 0: () => zoom(chart.fit(chart.owner)) };
  byId("zoom-in").addEventListener("click", zooms["+"]);
  byId("zoom-out").addEventListener("click", zooms["-"]);
  byId("zoom-fit").addEventListener("click", zooms[0]);
  chart.element.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { ops } = chart.owner;
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (step && ops.length) {
      const current = selection.op ?? selection.arrow?.later;
      const next = search(ops, (op) => op.at[0] >= (selection.line ?? 0));
      const from = current?.column ?? (ops[next]?.at[0] === selection.line || step < 0 ? next : next - 1);
      const op = ops[Math.max(0, Math.min(ops.length - 1, from + step))];
      select({ line: op.at[0], op });
    } else if (event.key in zooms) {
      zooms[event.key]();
    } else {
      return;
    }
    event.preventDefault();
  });
}

function start() {
  document.title = byId("title").textContent = data.input.split("/").pop();
  byId("title").title = data.input;
  for (const { name } of functions) make(byId("function"), "option", "", name);
  byId("chooser").hidden = functions.length < 2;
  byId("drawing").hidden = !functions.length;
  for (const { error, line, text } of data.diagnostics) {
    addLink(make(byId("problems"), "li", error ? "error" : ""),
      `${error ? "Error" : "Warning"} at line ${line}: ${text}`, { line });
    if (error) source.rows[line - 1]?.classList.add("faulty");
  }
  listen();
  const largest = functions.reduce((most, each) => (each.ops.length > most.ops.length ? each : most), functions[0]);
  if (largest) showFunction(largest);
  const error = data.diagnostics.find((each) => each.error);
  select({ line: error?.line });
  // Start at the work, below the constants and the declarations.
  const firstLine = largest?.ops[0]?.at[0];
  if (firstLine && !error) {
    source.choose([], [], firstLine);
    cpp.choose([], [], cppLinesOf.get(firstLine)?.[0]);
  }
}

start();
