// Draws a run over time: its critical path, and a lane for each pipe. Only what is in sight is drawn.

const axisHeight = 18;
const trackHeight = 21;
const eventHeight = 15;
/** The flags that delay a call are drawn, and those of the selection, unless more are in sight. */
const mostFlows = 120;

const readSpan = (rect) => ["x", "width"].map((key) => +rect.getAttribute(key));

class Timeline {
  element = byId("timeline");
  names = byId("track-names");
  plot = byId("tracks");

  /** Notes the plot's `room` and how far it is `scrolled`, since asking the browser lays the page out. */
  measure() {
    this.room = Math.max(100, this.element.clientWidth - this.namesWidth);
    this.scrolled = this.element.scrollLeft;
  }

  /** Pixels from the left of the plot; `scale` is pixels per cycle. */
  x(cycle) {
    return cycle * this.scale - this.scrolled;
  }

  /** Lays out the lanes of `run`, and draws their names. */
  load(run) {
    const lanes = run.tracks.filter((track) => !track.isScalar || track.events.length)
      .sort((a, b) => a.core - b.core || laneOrder.indexOf(a.pipe) - laneOrder.indexOf(b.pipe));
    const middleOf = (row) => axisHeight + (row + 0.5) * trackHeight;
    lanes.forEach((track, index) => (track.y = middleOf(index + 1)));
    const namesWidth = Math.ceil(Math.max(13, ...lanes.map((track) => track.name.length + 10)) * letterWidth + 24);
    Object.assign(this, { run, lanes, namesWidth, pathY: middleOf(0), height: middleOf(lanes.length + 0.5) + 2 });
    const { names } = this;
    names.replaceChildren();
    names.setAttribute("width", namesWidth);
    for (const svg of [names, this.plot]) svg.setAttribute("height", this.height);
    this.plot.style.left = `${namesWidth}px`;
    draw(names, "text", "heading", { x: 12, y: this.pathY }, "Critical path");
    for (const { name, pipe, busy, y } of lanes) {
      draw(names, "text", "heading", { x: 12, y, "data-pipe": data.pipes[pipe] }, name);
      draw(names, "text", "end faint", { x: namesWidth - 6, y }, `${formatShare(busy / (run.cycles || 1))} busy`);
    }
  }

  /** `chosen` has the statements to highlight, and `picked` is one call or undefined. */
  draw(chosen, picked) {
    this.measure();
    const { plot, run, room } = this;
    plot.replaceChildren();
    plot.setAttribute("width", room);
    const first = this.scrolled / this.scale;
    const last = first + room / this.scale;
    const meets = (start, end) => start <= last && end >= first;
    const isChosen = (event) => (picked ? event === picked : chosen.has(event.site.statement));
    const mark = (event) => (isChosen(event) ? " chosen" : chosen.has(event.site.statement) ? " related" : "");
    this.drawAxis(first, last);
    for (const track of this.lanes) this.drawLane(track);

    const events = run.events.filter((event) => meets(event.start, event.done));
    const path = run.path.filter((event) => meets(event.start, event.until));
    for (const { track, end, done } of events)
      if ((done - end) * this.scale >= 2) this.drawSpan("latency", end, done, track.y, 5, track);
    // Where calls are narrower than a pixel, the one that matters most stands for all.
    const rank = (event) => 2 * isChosen(event) + event.isCritical;
    const thinOut = (calls, getEnd, getY) => new Map(calls.sort((a, b) => rank(a) - rank(b)).map((event) =>
      [(getEnd(event) - event.start) * this.scale < 1 ? `${Math.round(this.x(event.start))} ${getY(event)}` : event, event])).values();
    for (const event of thinOut(events, (each) => each.end, (each) => each.track.y))
      this.drawCall(event, `${event.isCritical ? "event critical" : "event"}${mark(event)}`, event.end, event.track.y);
    for (const event of thinOut(path, (each) => each.until, () => 0))
      this.drawCall(event, `step critical${mark(event)}`, event.until, this.pathY);

    const flows = run.flows.filter(({ from, to }) => meets(Math.min(from.done, to.start), to.start));
    const isOwn = ({ from, to }) => isChosen(from) || isChosen(to);
    for (const group of [flows.filter((flow) => flow.delays && !isOwn(flow)), flows.filter(isOwn)])
      if (group.length <= mostFlows) group.forEach((flow) => this.drawFlow(flow, isOwn(flow)));
  }

  /** Ticks are 1, 2 or 5 times a power of ten microseconds apart. */
  drawAxis(first, last) {
    const rate = this.run.cyclesPerMicrosecond;
    const least = 90 / this.scale / rate;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    for (let tick = Math.floor(first / rate / step); tick * step * rate <= last; ++tick) {
      const x = this.x(tick * step * rate);
      draw(this.plot, "path", "edge", { d: `M${x} 2V${this.height}` });
      draw(this.plot, "text", "faint", { x: x + 4, y: axisHeight / 2 }, `${+(tick * step).toPrecision(12)} µs`);
    }
  }

  /** Where calls were left out, a lane must not look idle. */
  drawLane(track) {
    const { y, core } = track;
    if (this.lanes.find((each) => each.core === core) === track)
      draw(this.plot, "path", "rule", { d: `M0 ${y - trackHeight / 2}h${this.room}` });
    if (!track.isCut) return;
    const span = this.drawSpan("unknown", track.events.at(-1)?.end ?? 0, Infinity, y, trackHeight, track);
    const [x, width] = readSpan(span);
    if (width > 70) draw(this.plot, "text", "faint", { x: x + 6, y }, "not drawn");
  }

  /** Clipped to the plot, since browsers lose the edges of very wide shapes. */
  drawSpan(className, start, end, y, height, track) {
    const x = Math.max(-2, this.x(start));
    const width = Math.max(1, Math.min(this.room + 2, this.x(end)) - x);
    return draw(this.plot, "rect", width < 4 ? `${className} thin` : className,
      { x, y: y - height / 2, width, height, "data-pipe": data.pipes[track.pipe] });
  }

  drawCall(event, className, end, y) {
    const box = this.drawSpan(className, event.start, end, y, eventHeight, event.track);
    bind(box, pickEvent(event), describeEvent(event));
    const [x, width] = readSpan(box);
    const name = clip(event.site.name, width);
    if (name) draw(this.plot, "text", "middle", { x: x + width / 2, y }, name);
  }

  drawFlow({ from, to }, isChosen) {
    const side = to.track.y > from.track.y ? 1 : -1;
    const [x1, x2] = [Math.min(from.done, to.start), to.start].map((cycle) => Math.max(-1e5, Math.min(1e5, this.x(cycle))));
    const [y1, y2] = [from.track.y, to.track.y - side * eventHeight / 2];
    draw(this.plot, "path", isChosen ? "arrow flow chosen" : "arrow flow", { d: `M${x1} ${y1}L${x2} ${y2 - side * 3}V${y2}` });
  }
}
