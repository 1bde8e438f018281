"use strict";
// Text from the page goes back into it only through textContent.

const WIDEST_CYCLE = 160; // pixels
const NARROWEST_LABEL = 30;
const TICK_SPACING = 70;
const tip = document.getElementById("tip");
const all = (root, selector) => [...root.querySelectorAll(selector)];

function showTip(event, lines) {
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = !tip.textContent;
  const below = event.clientY + 18;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
}

class Comparison {
  constructor(root) {
    this.root = root;
    this.span = Number(root.dataset.span);
    this.zoom = 1;
    this.timeline = root.querySelector(".timeline");
    this.axis = root.querySelector(".axis .track");
    this.listings = all(root, ".listing");
    this.rows = this.listings.map((listing) => all(listing, "p"));
    this.bars = all(root, ".panel").map((panel) => all(panel, "rect[data-row]"));

    root.addEventListener("click", (event) => this.activate(event.target));
    root.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.pick([]);
      if (event.key === "Enter" && event.target.matches("tr")) this.activate(event.target);
    });
    this.timeline.addEventListener("scroll", () => this.label());
    this.timeline.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 200), event.clientX);
    }, { passive: false });
    new ResizeObserver(() => this.label()).observe(this.timeline);
  }

  /** The width of the part of the lanes that is in view. */
  get window() {
    return this.timeline.clientWidth - this.axis.previousElementSibling.offsetWidth;
  }

  /** The cycle under `clientX`, or else in the middle, stays where it is. */
  zoomBy(factor, clientX) {
    const left = this.axis.getBoundingClientRect().left + this.timeline.scrollLeft;
    const anchor = clientX === undefined ? this.window / 2 : clientX - left;
    const share = (this.timeline.scrollLeft + anchor) / this.zoom;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, (WIDEST_CYCLE * this.span) / this.window));
    this.timeline.firstElementChild.style.width = `calc(var(--names) + (100% - var(--names)) * ${this.zoom})`;
    this.timeline.scrollLeft = share * this.zoom - anchor;
    this.label();
  }

  /** Only what is in view, and wide enough, is labelled. */
  label() {
    const pixels = (this.window * this.zoom) / this.span;
    if (!(pixels > 0)) return;
    const first = this.timeline.scrollLeft / pixels;
    const last = first + this.window / pixels;
    all(this.timeline, ".label").forEach((label) => label.remove());
    const add = (track, text, start, cycles, line) => {
      const label = Object.assign(document.createElement("span"), { className: "label", textContent: text });
      label.style.cssText = `left:${start * pixels}px;width:${cycles * pixels}px;top:calc(${line} * var(--row))`;
      track.append(label);
    };
    const power = 10 ** Math.max(0, Math.floor(Math.log10(TICK_SPACING / pixels)));
    const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n * pixels >= TICK_SPACING);
    const end = Math.min(last, this.span - NARROWEST_LABEL / pixels);
    for (let cycle = Math.floor(first / step) * step; cycle < end; cycle += step) add(this.axis, cycle, cycle, step, 0);
    this.bars.forEach((bars, side) => {
      for (const bar of bars) {
        const start = Math.max(bar.x.baseVal.value, first);
        const cycles = bar.x.baseVal.value + bar.width.baseVal.value - start;
        if (cycles * pixels < NARROWEST_LABEL || start > last) continue;
        if (bar.matches(".flight, .by-source :not(.picked)")) continue;
        const text = bar.dataset.why ?? this.rows[side][bar.dataset.row].querySelector("code").textContent;
        add(bar.closest(".track"), text, start, cycles, Math.floor(bar.y.baseVal.value));
      }
    });
  }

  /** The listing's row for a bar, a stall or a row. */
  rowAt(element) {
    const marked = element.closest("[data-row]");
    return marked && this.rows[marked.closest("[data-side]").dataset.side][marked.dataset.row];
  }

  describe(element) {
    const row = this.rowAt(element);
    if (!row) return [];
    const text = (selector) => row.querySelector(selector)?.textContent;
    const source = this.root.querySelector(`tr[data-source="${row.dataset.source}"] code`)?.textContent;
    const place = [`cycle ${text("b")}`, text("small"), row.dataset.line && `line ${row.dataset.line}`];
    return [
      text("code"),
      place.filter(Boolean).join(", "),
      ...all(row, "em").map((stall) => stall.dataset.why),
      text("cite") && `${text("cite")}  ${source}`,
    ];
  }

  activate(element) {
    if (element.dataset.zoom) return this.zoomBy(Number(element.dataset.zoom));
    const line = element.closest("cite, tr[data-source]")?.closest("[data-source]");
    if (line) return this.pickSource(line.dataset.source);
    const row = this.rowAt(element);
    if (row) this.pickInstruction(row, element.closest(".timeline, .listing"));
    else if (element.closest(".timeline")) this.pick([]);
  }

  pickSource(number) {
    const line = this.root.querySelector(`tr[data-source="${number}"]`);
    if (line.classList.contains("picked") && this.root.classList.contains("by-source")) return this.pick([]);
    const rows = this.rows.flat().filter((row) => row.dataset.source === number);
    this.pick(rows, true);
    this.reveal(rows, null);
  }

  /** Also picks what it was, or has become, on the other side, and marks what holds it back. */
  pickInstruction(row, clickedIn) {
    const { origin } = row.dataset;
    const rows = origin ? this.rows.flat().filter((other) => other.dataset.origin === origin) : [row];
    this.pick(rows);
    this.mark(rows.flatMap((each) => {
      const side = this.rows[each.closest("[data-side]").dataset.side];
      return all(each, "em").map((stall) => side[stall.dataset.blocker]).filter(Boolean);
    }), "blocker");
    this.reveal([row, ...rows], clickedIn);
  }

  pick(rows, dimsTheRest = false) {
    this.root.classList.toggle("by-source", dimsTheRest);
    all(this.root, ".picked, .blocker").forEach((element) => element.classList.remove("picked", "blocker"));
    this.mark(rows, "picked");
    this.root.querySelector(`tr[data-source="${rows[0]?.dataset.source}"]`)?.classList.add("picked");
    this.label();
  }

  mark(rows, name) {
    const marked = new Set(rows);
    rows.forEach((row) => row.classList.add(name));
    this.bars.forEach((bars, side) => {
      bars.filter((bar) => marked.has(this.rows[side][bar.dataset.row])).forEach((bar) => bar.classList.add(name));
    });
  }

  /** Scrolls every view to the first of `rows` that it has, except the view that was clicked in. */
  reveal(rows, except) {
    this.listings.forEach((listing, side) => {
      const row = rows.find((each) => listing.contains(each));
      const height = listing.scrollHeight / this.rows[side].length;
      if (row && listing !== except) listing.scrollTop = row.dataset.row * height - listing.clientHeight / 2;
    });
    if (except !== this.timeline) {
      const panel = all(this.root, ".panel")[rows[0].closest("[data-side]").dataset.side];
      const stall = panel.querySelector(`.stall[data-row="${rows[0].dataset.row}"]`);
      const cycle = stall?.x.baseVal.value ?? Number(rows[0].querySelector("b").textContent);
      this.timeline.scrollLeft = this.window * ((this.zoom * cycle) / this.span - 0.2);
    }
    if (!except) this.timeline.scrollIntoView({ block: "nearest" });
  }
}

const comparisons = new Map(all(document, ".comparison").map((root) => [root, new Comparison(root)]));

document.addEventListener("mousemove", (event) => {
  const comparison = comparisons.get(event.target.closest?.(".comparison"));
  showTip(event, comparison ? comparison.describe(event.target) : [event.target.dataset?.tip]);
});
document.addEventListener("scroll", () => (tip.hidden = true), true);
