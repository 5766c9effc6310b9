// Pairs the pushes and the pops of cross-core pipes. Each gains its `peers` on the other core.

/** Whether they lie in different arms of one branch. */
function areExclusive(a, b) {
  const findArms = ({ owner, column }) =>
    owner.regions.filter(({ loops, begin, end }) => !loops && begin <= column && column < end);
  const others = findArms(b);
  return findArms(a).some((arm) => others.some((other) => other !== arm && other.line === arm.line && other.depth === arm.depth));
}

/** Gives each of `ops` its `turn` among them on the longest way to it, and returns the last. */
function numberTurns(ops) {
  const earlier = [];
  for (const op of ops) {
    op.turn = 1 + (earlier.findLast((other) => !areExclusive(op, other))?.turn ?? 0);
    earlier.splice(bisect(earlier, (other) => other.turn > op.turn), 0, op);
  }
  return earlier.at(-1).turn;
}

function linkTransfers() {
  const transfers = allOps.filter((op) => op.fifo);
  for (const onPipe of Map.groupBy(transfers, ({ fifo }) => `${fifo.pipe}`).values()) {
    const sides = [...Map.groupBy(onPipe, ({ fifo }) => `${fifo.end} ${fifo.pushes}`).values()]
      .map((ops) => ({ ops, end: `${ops[0].fifo.end}`, pushes: ops[0].fifo.pushes, turns: numberTurns(ops) }));
    for (const side of sides) {
      const facing = sides.filter(({ end, pushes }) => end !== side.end && pushes !== side.pushes);
      // Unless both take as many turns, any may meet any.
      for (const op of side.ops)
        op.peers = facing.flatMap(({ ops, turns }) => (turns === side.turns ? ops.filter(({ turn }) => turn === op.turn) : ops));
    }
  }
}

linkTransfers();
