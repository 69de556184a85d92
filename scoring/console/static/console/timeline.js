import { audible } from "./events.js";
import { SAMPLE_RATE, clock, outline } from "./player.js";

const TILE_SECONDS = 10;
const COLUMNS_PER_SECOND = 150;
const ZOOM = { least: 25, usual: 180, most: 900 }; // pixels a second
const LARGEST_GLIDE = 1.25; // between neighbouring pitch values; a larger step is a break in the curve
const TONE_PIXELS = 42;

/** The waveform, pitch and events on one scrolling track. A tile is built when it first comes near the view. */
export class Timeline {
  #tiles = new Map();

  constructor(root, { duration, pitch, tune }, events, player) {
    Object.assign(this, { root, duration, pitch, tune, events, player });
    this.scroller = root.querySelector(".scroller");
    this.track = root.querySelector(".track");
    this.track.style.setProperty("--duration", duration);
    this.#labelPitch();
    this.#shadeIgnored();
    this.#zoom(Math.max(ZOOM.usual, this.scroller.clientWidth / duration));

    this.scroller.addEventListener("scroll", () => this.#update());
    new ResizeObserver(() => this.#update()).observe(this.scroller);
    this.track.addEventListener("click", (event) => {
      if (!event.target.closest("button")) player.seek((event.clientX - this.track.getBoundingClientRect().left) / this.second);
    });
    for (const button of root.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.#zoom(this.second * button.dataset.zoom));
    }
    player.addEventListener("load", () => this.#tiles.forEach((tile, start) => this.#drawWave(tile, start)));
    player.addEventListener("move", () => this.#followPlayhead());
    // With no audio left to play, the overview strip still moves the view.
    root.querySelector(".whole").addEventListener("click", (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      this.#centre(((event.clientX - box.left) / box.width) * duration);
    });
  }

  #zoom(second) {
    const middle = this.second ? (this.scroller.scrollLeft + this.scroller.clientWidth / 2) / this.second : 0;
    this.second = Math.min(Math.max(second, ZOOM.least), ZOOM.most);
    this.track.style.setProperty("--second", `${this.second}px`);
    this.#fitLabels();
    this.#placePlayhead();
    this.#centre(middle);
  }

  /** Nothing may cover a neighbour, so a label that does not fit in its own time is left out. */
  #fitLabels() {
    const buttons = [...this.track.querySelectorAll("button")];
    for (const { event, style } of buttons.filter(({ event }) => event.kind === "tone")) {
      const wanted = TONE_PIXELS / this.second;
      style.setProperty("--start", wanted <= event.room ? event.end - wanted : event.start);
    }
    const overflows = buttons.map((button) => button.scrollWidth > button.clientWidth + 1);
    buttons.forEach((button, index) => button.classList.toggle("unlabelled", overflows[index]));
  }

  #shadeIgnored() {
    for (const { start, end } of this.events.filter(({ kind }) => kind === "ignored")) {
      const [band, strip] = [0, 1].map(() => Object.assign(document.createElement("i"), { className: "left-out" }));
      this.#place(band, start, end);
      strip.style.cssText = `left: ${(100 * start) / this.duration}%; width: ${(100 * (end - start)) / this.duration}%`;
      this.root.querySelector(".whole").append(strip);
    }
  }

  #centre(time) {
    this.scroller.scrollLeft = time * this.second - this.scroller.clientWidth / 2;
    this.#update();
  }

  #placePlayhead() {
    const x = this.player.time * this.second;
    this.track.querySelector(".playhead").style.translate = `${x}px`;
    return x;
  }

  #followPlayhead() {
    const x = this.#placePlayhead();
    const { scrollLeft, clientWidth } = this.scroller;
    const isOutOfView = x < scrollLeft || x > scrollLeft + clientWidth;
    if (isOutOfView && this.player.mayScroll(this.scroller)) this.scroller.scrollLeft = x - clientWidth / 10;
  }

  #update() {
    const from = this.scroller.scrollLeft / this.second;
    const to = Math.min(from + this.scroller.clientWidth / this.second, this.duration);
    const inView = this.root.querySelector(".in-view").style;
    inView.left = `${(100 * from) / this.duration}%`;
    inView.width = `${(100 * (to - from)) / this.duration}%`;
    const first = Math.max(Math.floor(from / TILE_SECONDS) - 1, 0) * TILE_SECONDS;
    for (let start = first; start < Math.min(to + TILE_SECONDS, this.duration); start += TILE_SECONDS) {
      if (!this.#tiles.has(start)) this.#build(start, Math.min(start + TILE_SECONDS, this.duration));
    }
  }

  #build(start, end) {
    for (let second = start; second < end; second += 2) {
      this.#place(Object.assign(document.createElement("span"), { className: "tick", textContent: clock(second) }), second, second + 2);
    }
    const tile = svg("svg", { preserveAspectRatio: "none", viewBox: `0 0 ${(end - start) * COLUMNS_PER_SECOND} 1` });
    tile.append(svg("path", { class: "wave" }), svg("path", { class: "expected", d: this.#expected(start, end) }), svg("path", { class: "curve", d: this.#curve(start, end) }));
    this.#place(tile, start, end);
    this.#tiles.set(start, tile);
    this.#drawWave(tile, start);
    for (const event of this.events.filter((event) => !event.isPlaced && event.start < end && event.end >= start)) {
      event.isPlaced = true;
      this.#place(Object.assign(audible("button", event), { type: "button" }), event.start, event.end);
    }
    this.#fitLabels();
  }

  #place(element, start, end) {
    element.classList.add("timed");
    element.style.cssText = `--start: ${start}; --end: ${end}; --letters: ${element.textContent.length}`;
    this.track.append(element);
  }

  #drawWave(tile, start) {
    const samples = this.player.samples?.subarray(start * SAMPLE_RATE, (start + TILE_SECONDS) * SAMPLE_RATE);
    if (!samples?.length) return;
    const columns = Math.ceil((samples.length / SAMPLE_RATE) * COLUMNS_PER_SECOND);
    tile.firstChild.setAttribute("d", outline(samples, columns, this.player.peak));
  }

  #curve(start, end) {
    const { step, hertz } = this.pitch;
    const first = Math.round(start / step);
    const values = hertz.slice(first, Math.round(end / step) + 1);
    const points = values.map((value, index) => {
      const ratio = value / values[index - 1];
      const isJoined = ratio < LARGEST_GLIDE && ratio > 1 / LARGEST_GLIDE;
      return value ? `${isJoined ? "L" : "M"}${(index * step * COLUMNS_PER_SECOND).toFixed(1)} ${this.#height(value).toFixed(3)}` : "";
    });
    return points.join("");
  }

  /** A line through each phrase that starts in the tile. */
  #expected(start, end) {
    const point = ([time, hertz]) => `${((time - start) * COLUMNS_PER_SECOND).toFixed(1)} ${this.#height(hertz).toFixed(3)}`;
    const phrases = this.tune.filter(([[time]]) => start <= time && time < end);
    return phrases.map((phrase) => `M${point(phrase[0])} ${phrase.map(point).join(" ")}`).join("");
  }

  /** On a log scale that spans at least an octave, so that a flat voice looks flat. */
  #labelPitch() {
    const voiced = Float32Array.from(this.pitch.hertz.filter(Boolean), Math.log2).sort();
    if (!voiced.length) return;
    const [low, high] = [0.01, 0.99].map((share) => voiced[Math.floor(share * voiced.length)]);
    this.octaves = Math.max(1.25 * (high - low), 1);
    this.top = (low + high + this.octaves) / 2;
    for (const share of [0.12, 0.5, 0.88]) {
      const hertz = Math.round(2 ** (this.top - share * this.octaves) / 5) * 5;
      const label = Object.assign(document.createElement("span"), { textContent: `${hertz} Hz` });
      label.style.top = `${100 * this.#height(hertz)}%`;
      this.root.querySelector(".hertz").append(label);
    }
  }

  #height(hertz) {
    return Math.min(Math.max((this.top - Math.log2(hertz)) / this.octaves, 0), 1);
  }
}

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
