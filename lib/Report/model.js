// Indexes the data that Report.cpp writes. Lines count from 1.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Text from the input reaches the page only through `text` here and in `draw`. */
function make(parent, tag, className = "", text = "") {
  const element = document.createElement(tag);
  if (className) element.className = className;
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

/** The first index of `items` at which `test` holds, given that it then keeps holding. */
function search(items, test) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const formatBytes = (bytes) =>
  bytes < 1024 ? `${bytes} B` : `${+(bytes / 1024).toFixed(2)} KiB`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const sourceLineOf = new Map(data.lines);
const cppLinesOf = Map.groupBy(sourceLineOf.keys(), (line) => sourceLineOf.get(line));
const allPipes = data.pipes.length - 1;

const functions = data.functions.sort((a, b) => a.line - b.line);
const functionAt = (line) => functions[search(functions, (each) => each.line > line) - 1];

/** Pairs each hand-written wait with the set before it, or with one later in its loop. */
function pairFlags(owner) {
  const arrows = [];
  const flagOps = owner.ops.filter((op) => op.flag);
  for (const ops of Map.groupBy(flagOps, ({ flag }) => [flag.from, flag.to, flag.id].join()).values()) {
    const sets = ops.filter((op) => op.flag.sets);
    for (const later of ops.filter((op) => !op.flag.sets)) {
      const next = search(sets, (op) => op.column > later.column);
      const [before, after] = [sets[next - 1], sets[next]];
      const loop = owner.regions.find(
        (region) => region.loops && region.begin <= later.column && after?.column < region.end);
      const carried = loop && !(before?.column >= loop.begin) ? after : undefined;
      for (const earlier of [before, carried].filter(Boolean)) {
        const { from, to, id } = later.flag;
        const text = `set at line ${earlier.at[0]}, awaited at line ${later.at[0]}`;
        arrows.push({ from, to, ids: [id], distance: +(earlier === carried), earlier, later, text });
      }
    }
  }
  return arrows;
}

/** Gives a function its columns, one per op, and puts its arrows and tiles on them. */
function prepare(owner) {
  if (owner.arrows) return;
  const { ops } = owner;
  ops.forEach((op, column) => (op.column = column));
  const opsAt = Map.groupBy(ops, (op) => op.at.join());
  const find = (at, pipe) => {
    const candidates = opsAt.get(at?.join());
    return candidates?.find((op) => op.pipes.includes(pipe)) ?? candidates?.[0];
  };
  const locate = (arrow) =>
    ({ ...arrow, earlier: find(arrow.earlier, arrow.from), later: find(arrow.later, arrow.to) });
  const faults = data.findings.map(locate).filter((finding) => finding.later);
  for (const finding of faults) {
    Object.assign(finding, { fault: true, from: finding.earlier?.pipes.at(-1), to: finding.later.pipes[0] });
    finding.later.fault = true;
  }
  const inserted = data.orderings.filter((each) => each.function === owner.name).map(locate);
  owner.arrows = [...inserted, ...pairFlags(owner), ...faults];

  const plan = data.plans.find((each) => each.function === owner.name);
  Object.assign(owner, { tiles: [], memories: [] }, plan);
  // An op reads in the left half of its column, and writes in the right.
  const place = (moment, isEnd) => {
    const line = plan.stepLines[moment >> 1];
    const column = search(ops, (op) => op.at[0] >= line);
    if (ops[column]?.at[0] !== line) return column;
    return column + (moment % 2 + isEnd) / 2;
  };
  for (const tile of owner.tiles) {
    tile.spans = tile.live.map(([begin, end]) => [place(begin, 0), place(end, 1)]);
    const [first] = tile.spans[0] ?? [];
    tile.pipe = first % 1 ? ops[Math.floor(first)].pipes.at(-1) : 0;
  }
  for (const memory of owner.memories) {
    memory.peakLine = plan.stepLines[memory.peakMoment >> 1];
    memory.peakColumn = place(memory.peakMoment, 0.5);
    memory.overflows = memory.extent > memory.capacity;
  }
}

const isLive = (tile, moment) => tile.live.some(([begin, end]) => begin <= moment && moment <= end);

function describeArrow({ fault, from, to, ids, text }) {
  if (fault) return text;
  if (!ids.length) return `Barrier on ${data.pipes[to]}: ${text}`;
  return `Flag ${data.pipes[from]} → ${data.pipes[to]}, id ${ids.join(" and ")}: ${text}`;
}

function describeTile({ name, memory, address, bytes, live }, { stepLines }) {
  const lines = live.map((span) => span.map((moment) => stepLines[moment >> 1]).join("–"));
  return `${name}: ${bytes} bytes of ${memory} at ${address ?? "a run-time address"}, ` +
    (lines.length ? `live at lines ${lines.join(", ")}` : "never live");
}

