// The estimated run of each kernel. Times are cycles of its slowest block.
//
// An event is one call on one `track`. That is busy from `start` to `end`, and the results are there
// at `done`. One on the critical `path` holds it from its start `until` the next one starts.

const formatNumber = new Intl.NumberFormat("en").format;
const formatCycles = (cycles) => `${formatNumber(cycles)} cycle${cycles === 1 ? "" : "s"}`;
const formatTime = (run, cycles) => `${formatNumber(+(cycles / run.cyclesPerMicrosecond).toFixed(2))} µs`;
const formatShare = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

function linkRun(run) {
  const { sites, tracks } = run;
  for (const site of sites) site.statement = statements[site.line];
  for (const track of tracks) track.events = [];
  const events = run.events.map(([track, site, start, busy, latency, isCritical]) => ({
    track: tracks[track], site: sites[site], start, end: start + busy, done: start + busy + latency,
    isCritical, sources: [], sinks: [],
  }));
  for (const event of events) {
    event.pipeIsFree = event.track.events.at(-1)?.end ?? 0;
    event.track.events.push(event);
  }
  run.flows = run.flows.map(([from, to]) => ({ from: events[from], to: events[to] }));
  for (const { from, to } of run.flows) {
    from.sinks.push(to);
    to.sources.push(from);
  }
  // A flow `delays` a call if it is the last thing that the call waits for.
  for (const flow of run.flows) {
    const { from, to } = flow;
    flow.delays = from.done > to.pipeIsFree && to.sources.every((other) => other.done <= from.done);
  }
  run.events = events.sort((a, b) => a.start - b.start);
  run.path = events.filter((event) => event.isCritical);
  run.path.forEach((event, index) => (event.until = run.path[index + 1]?.start ?? (run.isCut ? event.done : run.cycles)));
  run.lastKept = run.isCut ? Math.max(...events.map((event) => event.done), 0) || run.cycles : run.cycles;
  for (const track of tracks) {
    // The scalar pipe is busy with more than calls, and has a lane only for those.
    track.isScalar = data.pipes[track.pipe] === "S";
    track.isCut = run.isCut && track.events.reduce((sum, { start, end }) => sum + end - start, 0) < track.busy;
  }

  // By statement, the largest first. Scalar code before the first call has none.
  const byStatement = Map.groupBy(run.shares, ([site]) => sites[site]?.statement);
  run.shares = [...byStatement].map(([statement, own]) => {
    const cycles = own.reduce((sum, each) => sum + each[1], 0);
    return { statement, site: sites[own[0][0]], cycles, share: cycles / run.cycles };
  }).sort((a, b) => b.cycles - a.cycles);
  run.shareOf = new Map(run.shares.map((each) => [each.statement, each]));
  run.waitsOf = indexByStatement(run.waits, (wait) => sites[wait.waiter].line);
}

const runs = data.timelines;
runs.forEach(linkRun);

/** A run that reaches the function `owner`; `current` if it does. */
const findRun = (owner, current) => [current, ...runs].find((run) => run?.functions.includes(owner?.name));

/** A map from the lines that `getLine` gives for statements to their part of the critical path. */
function sumShares(run, getLine) {
  const sums = new Map();
  for (const { statement, share } of run?.shares ?? []) {
    const line = statement && getLine(statement);
    if (line) sums.set(line, (sums.get(line) ?? 0) + share);
  }
  return sums;
}

const describeSite = (site) => (site ? `${site.name}, line ${site.line}` : "scalar code");

function describeEvent({ site, track, start, end, done, isCritical }) {
  return `${describeSite(site)}: starts at cycle ${formatNumber(start)} and keeps ${track.name} busy for ${formatCycles(end - start)}` +
    (done > end ? `; done ${formatNumber(done - end)} later` : "") + (isCritical ? "; on the critical path" : "");
}

/** The target that selects one call, and with it its op. */
const pickEvent = (event) => ({
  event, line: event.site.line, op: opsOf(event.site.statement).find((op) => op.pipes.includes(event.track.pipe)),
});
