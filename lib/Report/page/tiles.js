// Puts each function's tiles on its columns, and tells which of them share bytes.

/**
 * Gives a function its `memories` and its planned `tiles`. `tileById` also has those that lie
 * elsewhere, such as parameters. An op's `uses` and a tile's are the same objects.
 */
function linkTiles(owner) {
  const { ops } = owner;
  const plan = data.plans.find((each) => each.function === owner.name);
  Object.assign(owner, { tiles: [], memories: [] }, plan);
  // An op reads in the left half of its column, and writes in the right.
  const place = (moment, isEnd) => {
    const line = plan.stepLines[moment >> 1];
    const column = bisect(ops, (op) => op.line >= line);
    if (ops[column]?.line !== line) return column;
    return column + (moment % 2 + isEnd) / 2;
  };
  for (const memory of owner.memories) {
    memory.peakLine = plan.stepLines[memory.peakMoment >> 1];
    memory.peakColumn = place(memory.peakMoment, 0.5);
    memory.excess = Math.max(0, memory.extent - memory.capacity);
  }

  const tileById = (owner.tileById = new Map(owner.tiles.map((tile) => [tile.tileId, tile])));
  for (const { ssa, name, line, tileIds } of owner.values) {
    for (const id of tileIds) {
      if (!tileById.has(id)) tileById.set(id, { name: ssa || name, line, address: null, live: [] });
      tileById.get(id).label ??= name;
    }
  }
  for (const tile of new Set([...owner.tiles, ...tileById.values()])) {
    const spans = tile.live.map(([begin, end]) => [place(begin, 0), place(end, 1)]);
    const value = findValue(withoutResult(tile.name), tile.line);
    // A front end gives many tiles one name, which the C++ tells apart.
    const label = (value?.names.length && value.variables[0]?.name) || tile.label || tile.name;
    Object.assign(tile, { owner, spans, value, label, uses: [] });
  }
  for (const op of ops) {
    op.uses = op.accesses.filter(([id]) => tileById.has(id)).map(([id, writes]) =>
      ({ op, tile: tileById.get(id), writes, pipe: op.pipes.at(writes ? -1 : 0) }));
    for (const use of op.uses) use.tile.uses.push(use);
  }
  for (const tile of owner.tiles) tile.pipe = (tile.uses.find((use) => use.writes) ?? tile.uses[0])?.pipe;
}

functions.forEach(linkTiles);

const isLive = (tile, moment) => tile.live.some(([begin, end]) => begin <= moment && moment <= end);

/** The address of each slot of a placed tile, and the one after the last. */
const findSlotEdges = ({ address, bytes, slots, slotStride }) =>
  [...Array.from({ length: slots }, (_, slot) => address + slot * slotStride), address + bytes];

/** The first address that both have, and the one after the last. */
const findCommonBytes = (a, b) =>
  [Math.max(a.address, b.address), Math.min(a.address + a.bytes, b.address + b.bytes)];

/** The other tiles that have some of the bytes of `tile`, in the order in which they come alive. */
function findSharers(tile) {
  if (tile.address === null) return [];
  return (tile.sharers ??= tile.owner.tiles.filter((other) => {
    const [begin, end] = findCommonBytes(tile, other);
    return other !== tile && other.memory === tile.memory && other.address !== null && other.live.length && begin < end;
  }).sort((a, b) => a.live[0][0] - b.live[0][0]));
}

function describeLife({ live, owner }) {
  const spans = live.map((span) => unique(span.map((moment) => owner.stepLines[moment >> 1])).join("–"));
  return spans.length ? `live at lines ${spans.join(", ")}` : "never live";
}

function describeTile(tile) {
  const { name, label, memory, address, bytes, slots, slotStride } = tile;
  const title = label === name ? name : `${label} (${name})`;
  if (!memory) return `${title}: placed by a caller, a pop or an assignment`;
  const starts = address === null ? [] : findSlotEdges(tile).slice(0, -1);
  const size = slots > 1 ? `${slots} slots of ${bytes - (slots - 1) * slotStride}` : bytes;
  return `${title}: ${size} bytes of ${memory} at ${starts.join(" and ") || "a run-time address"}, ${describeLife(tile)}`;
}

/** Which of the bytes of `tile` the `other` has, and when. */
function describeSharing(tile, other) {
  const [begin, end] = findCommonBytes(tile, other);
  const meets = other.live.some(([first, last]) => tile.live.some((span) => span[0] <= last && first <= span[1]));
  const when = meets ? "at the same time"
    : other.live.at(-1)[1] < tile.live[0]?.[0] ? "earlier"
    : other.live[0][0] < tile.live.at(-1)?.[1] ? "in between" : "later";
  return `${when}, ${describeLife(other)}, bytes ${begin}–${end - 1}`;
}

const describeExcess = ({ name, excess }) => `${name} overflows by ${count(excess, "byte")}`;
