// Flags, barriers and findings as arrows between ops, and the tiles that they protect.
//
// An arrow leads from the op `earlier` on pipe `from` to the op `later` on pipe `to`. Its set comes
// before column `set`, and its wait before column `wait`. A barrier has no `ids`. One that the
// input holds has the `sites` that spell it; one that was inserted has `cppLines`.

const isBarrier = (arrow) => arrow.ids?.length === 0;
const runsOn = (use, pipe) => pipe === allPipes || use.op.pipes.includes(pipe);
const findLoop = (owner, first, last) =>
  owner.regions.find(({ loops, begin, end }) => loops && begin <= first && last < end);

/** The nearest op that works on `pipe`, from `column` in steps of `step`. */
function findWork({ ops }, pipe, column, step) {
  while (ops[column] && (ops[column].flag || ops[column].barrier || !runsOn({ op: ops[column] }, pipe))) column += step;
  return ops[column];
}

/** Pairs each hand-written wait with the set before it, and with one later in its loop. */
function pairFlags(owner) {
  const arrows = [];
  const flagOps = owner.ops.filter((op) => op.flag);
  for (const ops of Map.groupBy(flagOps, ({ flag }) => `${flag.from} ${flag.to}`).values()) {
    const { true: allSets = [], false: waits = [] } = Object.groupBy(ops, (op) => op.flag.sets);
    for (const [id, ownWaits] of Map.groupBy(waits, (op) => op.flag.id)) {
      // An id that is computed may be any.
      const sets = allSets.filter(({ flag }) => flag.id === id || flag.id === "?" || id === "?");
      for (const later of ownWaits) {
        const next = bisect(sets, (op) => op.column > later.column);
        const [before, after] = [sets[next - 1], sets[next]];
        const loop = after && findLoop(owner, later.column, after.column);
        const carried = loop && !(before?.column >= loop.begin) ? after : undefined;
        for (const earlier of unique([before, carried])) {
          arrows.push({
            ...later.flag, ids: [id], distance: +(earlier === carried), earlier, later,
            set: earlier.column, wait: later.column, sites: [earlier, later],
            text: `set at line ${earlier.line}, awaited at line ${later.line}`,
          });
        }
      }
    }
  }
  return arrows;
}

function linkArrows(owner) {
  const { ops } = owner;
  const opsAt = Map.groupBy(ops, (op) => `${op.at}`);
  const find = (at, pipe) => {
    const candidates = opsAt.get(`${at}`);
    return candidates?.find((op) => op.pipes.includes(pipe)) ?? candidates?.[0];
  };
  const findColumn = (at) => (at ? find(at)?.column ?? bisect(ops, (op) => op.line >= at[0]) : ops.length);
  const locate = (arrow) =>
    ({ ...arrow, earlier: find(arrow.earlier, arrow.from), later: find(arrow.later, arrow.to) });

  const faults = data.findings.map(locate).filter((finding) => finding.later);
  for (const finding of faults) {
    Object.assign(finding, { fault: true, from: finding.earlier?.pipes.at(-1), to: finding.later.pipes[0] });
    finding.later.fault = true;
  }
  const inserted = data.orderings.filter((each) => each.function === owner.name).map((each) =>
    ({ ...locate(each), set: findColumn(each.afterSet), wait: findColumn(each.afterWait) }));
  const barriers = ops.filter((op) => op.barrier).map((op) => ({
    from: op.pipes[0], to: op.pipes[0], ids: [], set: op.column, wait: op.column, sites: [op], text: `at line ${op.line}`,
  }));
  owner.arrows = [...inserted, ...pairFlags(owner), ...barriers, ...faults];
  for (const op of ops) op.arrows = [];
  for (const arrow of owner.arrows) {
    arrow.owner = owner;
    // The ops that it orders: those of its hazard, or else the nearest on its pipes.
    const isNamed = !arrow.sites && (arrow.earlier || arrow.later);
    arrow.ops = unique(isNamed ? [arrow.later, arrow.earlier]
      : [findWork(owner, arrow.to, arrow.wait, 1), findWork(owner, arrow.from, arrow.set - 1, -1)]);
    for (const op of unique([...arrow.ops, ...(arrow.sites ?? [])])) op.arrows.push(arrow);
  }
}

functions.forEach(linkArrows);

const arrowsAtCppLine = Map.groupBy(
  functions.flatMap((owner) => owner.arrows).flatMap((arrow) => (arrow.cppLines ?? []).map((line) => ({ line, arrow }))),
  (site) => site.line);

/** The columns whose work `arrow` is the first to order, and those of the work that waits. */
function findReach(arrow) {
  const { owner, from, to, set, wait } = arrow;
  const isCarried = (each) => each.distance > 0 && !isBarrier(each);
  const loop = isCarried(arrow) && findLoop(owner, wait, Math.max(wait, set - 1));
  const contains = (outer, column) => outer.begin <= column && column < outer.end;
  let first = loop ? loop.begin : 0;
  for (const other of owner.arrows) {
    const covers = other.from === allPipes || (other.from === from && other.to === to);
    if (other.set > first && other.set < set && other.wait <= wait && covers && isCarried(other) === isCarried(arrow) &&
        // One in a branch or a loop that `arrow` is outside of may not have run.
        owner.regions.every((region) => !contains(region, other.wait) || contains(region, wait)))
      first = other.set;
  }
  return { first, last: loop ? loop.end : Infinity, wraps: Boolean(loop) };
}

/** The tiles whose bytes one pipe uses before the set and the other after the wait, if either writes. */
function findProtected(arrow) {
  if (arrow.fault || arrow.tiles) return arrow.tiles ?? [];
  const { owner, from, to, set, wait } = arrow;
  const { first, last, wraps } = findReach(arrow);
  const tiles = new Set();
  const before = unique([...owner.ops.slice(first, set), arrow.earlier]).flatMap((op) => op.uses);
  for (const use of before.filter((each) => runsOn(each, from))) {
    // Work that follows in the same iteration is no business of a flag to the next.
    const end = wraps ? Math.min(last, use.op.column + 1) : last;
    const conflicts = (other) => runsOn(other, to) && (use.writes || other.writes) &&
      (other.op === arrow.later || (wait <= other.op.column && other.op.column < end));
    const next = unique([use.tile, ...findSharers(use.tile)].map((tile) => tile.uses.find(conflicts)));
    // Only the first to come for some bytes counts; the others wait for that one.
    const taken = [];
    for (const { tile } of next.sort((a, b) => a.op.column - b.op.column)) {
      const bytes = findCommonBytes(use.tile, tile);
      if (taken.some(([low, high]) => low <= bytes[0] && bytes[1] <= high)) continue;
      taken.push(bytes);
      tiles.add(use.tile).add(tile);
    }
  }
  return (arrow.tiles = [...tiles]);
}

function describeArrow(arrow) {
  const { fault, from, to, ids, text } = arrow;
  if (fault) return text;
  if (isBarrier(arrow)) return `Barrier on ${data.pipes[to]}: ${text}`;
  return `Flag ${data.pipes[from]} → ${data.pipes[to]}, id ${ids.join(" and ")}: ${text}`;
}
