// Keeps the timeline on the selection, with its notes and each line's share of the critical path.

/** How many calls are in sight at first, and how many lines are listed. */
const firstCalls = 100;
const mostShares = 100;
/** In pixels. Browsers cannot scroll much further. */
const widestRun = 4e6;

class TimelineView extends Timeline {
  constructor() {
    super();
    const { element } = this;
    openDrawing(byId("time"), this);
    element.addEventListener("scroll", () => element.scrollLeft !== this.scrolled && this.redraw());
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(1.25 ** -Math.sign(event.deltaY), event.clientX - this.plot.getBoundingClientRect().left);
    }, { passive: false });
    // Drawing within the observer's call could resize what it observes.
    new ResizeObserver(() => requestAnimationFrame(() => element.clientWidth !== this.namesWidth + this.room && this.zoom(1))).observe(element);
  }

  redraw() {
    if (this.run) this.draw(new Set(selection.statements), selection.target.event);
  }

  /** The scale stays between that of the whole run and 20 pixels a cycle. */
  setScale(scale) {
    const cycles = Math.max(1, this.run.lastKept);
    const fit = (this.room - margin) / cycles;
    this.scale = Math.max(fit, Math.min(scale, 20, widestRun / cycles));
    this.fits = this.scale === fit;
    byId("time-extent").style.width = this.fits ? "" : `${this.namesWidth + cycles * this.scale + margin}px`;
  }

  /** Keeps the cycle at `x` in place: by default that of a picked call, or else the middle. */
  zoom(factor, x) {
    if (!this.run) return;
    this.measure();
    const picked = selection.target.event;
    x ??= picked && this.isInSight(picked) ? this.x(picked.start) : this.scrolled && this.room / 2;
    const cycle = (this.scrolled + x) / this.scale;
    this.setScale(factor === 1 && this.fits ? 0 : this.scale * factor);
    this.element.scrollLeft = cycle * this.scale - x;
    this.redraw();
  }

  /** Selects the call that is `step` further along the critical path. */
  move(step) {
    const { path } = this.run;
    const picked = selection.target.event;
    const now = picked?.start ?? this.scrolled / this.scale;
    const from = picked?.isCritical ? path.indexOf(picked) : bisect(path, (event) => event.start >= now) - (step > 0);
    if (path.length) select(pickEvent(path[Math.max(0, Math.min(path.length - 1, from + step))]));
  }

  isInSight({ start, end }) {
    return this.x(end) >= 0 && this.x(start) <= this.room - 4;
  }

  addNote(heading, text, className = "") {
    const row = make(byId("time-notes"), "div", className);
    make(row, "b", "", heading);
    row.append(text);
    return row;
  }

  /** Says why there is no timeline. */
  excuse(owner) {
    const { line, text } = data.excuses.find((each) => each.functions.includes(owner?.name)) ?? {};
    if (text) makeLink(this.addNote("No timeline", ""), `${line ? `Line ${line}: ` : ""}${text}`, { line });
    else this.addNote("No timeline", `No kernel calls @${owner?.name}.`);
  }

  open(run) {
    const { name, cycles, rounds, blocks, block, assumptions, advice, events, isCut } = run;
    byId("time-total").textContent = joinFacts([
      `@${name}: ${assumptions.length ? "about " : ""}${formatTime(run, cycles * rounds)}, ${formatCycles(cycles * rounds)}`,
      blocks > 1 && `block ${block}, the slowest of ${blocks}`,
      rounds > 1 && `one of ${rounds} rounds`,
    ]);
    if (isCut) {
      this.addNote("Cut", `Only the first ${formatNumber(events.length)} calls are drawn, up to ${formatTime(run, run.lastKept)} ` +
        `of ${formatTime(run, cycles)}. The percentages are of the whole run.`, "warning");
    }
    // How to set a value is said once for all.
    const guesses = assumptions.map((text) => text.replace(/; set it with --arg \S+$/, ""));
    const remedy = guesses.some((text, index) => text !== assumptions[index]) ? ". Set values with --arg NAME=VALUE." : "";
    if (guesses.length) this.addNote("Assumed", joinFacts(guesses) + remedy, "warning");
    for (const text of advice) this.addNote("Advice", text);

    this.rows = run.shares.slice(0, mostShares).map(({ statement, site, cycles: own, share }) => {
      const row = make(byId("shares"), "li");
      const [origin] = originsOf(statement);
      const text = joinFacts([describeSite(site), origin && `${origin.file.path.split(/[/\\]/).pop()}:${origin.fileLine}`]);
      const link = makeLink(row, "", { line: site?.line });
      make(link, "b", "", formatShare(share));
      link.append(text);
      link.title = `${text}: ${formatCycles(own)}`;
      row.style.setProperty("--share", share);
      return Object.assign(row, { statement });
    });
    this.load(run);
    this.measure();
    this.setScale(events.length > 2 * firstCalls ? this.room / Math.max(1, events[firstCalls].done) : 0);
    this.element.scrollTo(0, 0);
  }

  show({ target, owner, run, statements: chosen }) {
    if (!run || run !== this.run) {
      for (const id of ["time-total", "time-notes", "shares"]) byId(id).replaceChildren();
      byId("time").classList.toggle("empty", !run);
      this.run = run;
      if (!run) return this.excuse(owner);
      this.open(run);
    }
    for (const row of this.rows) row.classList.toggle("chosen", chosen.includes(row.statement));
    this.measure();
    const own = new Set(chosen);
    const events = target.event ? [target.event] : run.events.filter((event) => own.has(event.site.statement));
    const event = events.find((each) => this.isInSight(each)) ?? events[0];
    if (event) this.reveal(event);
    this.redraw();
  }

  reveal(event) {
    const { element } = this;
    if (!this.isInSight(event)) element.scrollLeft = event.start * this.scale - this.room / 3;
    const top = event.track.y - trackHeight / 2;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + trackHeight - element.clientHeight));
  }
}
