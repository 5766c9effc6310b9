// The one selection. A view picks a target; every view then shows the selection that it resolves to.

/** Each has a `show(selection)`. Those that may resize the others come first. */
const views = [];
let selection = {};

/**
 * `target` is empty, or has one of:
 * - a source `line`, a `cppLine`, or a front end's `file` and `fileLine`; perhaps with a `name` in it
 * - an `op`, a `tile`, an `arrow`, a `value` or a C++ `variable`
 */
function select(target) {
  selection = resolve(target);
  for (const view of views) view.show(selection);
}

/** The source lines that a target stands for; the main one comes first. */
function findLines(target, arrows) {
  const { line, cppLine, file, fileLine, op, tile, value, variable } = target;
  if (arrows.length) return arrows.flatMap((arrow) => [...(arrow.sites?.toReversed() ?? []), ...arrow.ops]).map((each) => each.line);
  if (file) {
    const lines = (file.origins.get(fileLine) ?? []).map((origin) => origin.line);
    // Several functions may come from one line. The one in sight stays, and work comes first.
    const rank = (each) => 2 * (functionAt(each) !== selection.owner) + !opsOf(statements[each]).length;
    return lines.sort((a, b) => rank(a) - rank(b));
  }
  if (cppLine) {
    // A comment belongs to the line below it.
    let below = cppLine;
    while (!sourceLineOf.has(below) && /^\s+\/\/|^#line/.test(cppLines[below - 1])) ++below;
    return [sourceLineOf.get(below)];
  }
  return [line ?? (op ?? tile ?? value ?? variable)?.line];
}

/** The values that a target names, and their C++ variables. */
function findNamed(target, lines) {
  const { name, line, cppLine, file, tile } = target;
  const variable = target.variable ?? (cppLine && variablesNamed.get(name)?.findLast((each) => each.cppLine <= cppLine));
  if (variable) return { values: variable.values, variables: [variable] };
  const values = file
    ? allValues.filter((value) => value.names.includes(name) && value.lines.some((each) => lines.includes(each)))
    : unique([target.value ?? tile?.value ?? findValue(name, line)]);
  const variables = values.flatMap((value) => value.variables);
  if (tile && !tile.value) variables.push(...allVariables.filter((each) => each.tileIds.includes(tile.tileId)));
  return { values, variables: unique(variables) };
}

/**
 * A selection holds what was chosen (`statements`, `ops`, `arrows`, `tiles`, `values`, `variables`),
 * with the main item of each first, and what goes with it (`peers`, `relatedTiles`). `isOnArrow`
 * says that the arrows were chosen themselves, rather than through an op.
 */
function resolve(target) {
  const atCppLine = arrowsAtCppLine.get(target.cppLine)?.map((site) => site.arrow);
  let arrows = target.arrow ? [target.arrow] : atCppLine ?? [];
  let lines = unique(findLines(target, arrows));
  const site = target.op ?? opsOf(statements[lines[0]])[0];
  if (!arrows.length && !target.file && (site?.flag || site?.barrier)) {
    arrows = site.arrows.filter((arrow) => arrow.sites?.includes(site));
    lines = unique([...lines, ...findLines(target, arrows)]);
  }
  const isOnArrow = arrows.length > 0;
  const chosen = unique(lines.map((line) => statements[line]));
  const owner = arrows[0]?.owner ?? target.tile?.owner ?? functionAt(lines[0]) ?? selection.owner;
  const ops = unique([target.op, ...chosen.flatMap(opsOf)]);
  if (!isOnArrow) arrows = unique(ops.flatMap((op) => op.arrows));

  const { values, variables } = findNamed(target, lines);
  const isNamed = values.length > 0 || variables.length > 0;
  const tiles = target.tile ? [target.tile]
    : isNamed ? unique([...values, ...variables].flatMap((each) => each.tileIds).map((id) => owner?.tileById.get(id)))
    : isOnArrow ? [] : owner?.tiles.filter((tile) => chosen.includes(statements[tile.line])) ?? [];
  return {
    target, owner, line: lines[0], statements: chosen, ops, arrows, isOnArrow, tiles, values, variables,
    peers: isOnArrow ? [] : unique(ops.flatMap((op) => op.peers ?? [])),
    relatedTiles: unique(isOnArrow ? arrows.flatMap(findProtected) : tiles.flatMap(findSharers)),
  };
}
