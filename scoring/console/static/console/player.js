const WAV_HEADER_BYTES = 44;
export const SAMPLE_RATE = 16000;

export function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

/** The outline of some samples, as an SVG path that is `columns` wide and runs from 0 to 1 in height. */
export function outline(samples, columns, peak) {
  const tops = [];
  const bottoms = [];
  for (let column = 0; column < columns; column++) {
    const end = Math.floor(((column + 1) * samples.length) / columns);
    const [low, high] = extremes(samples, Math.floor((column * samples.length) / columns), end);
    tops.push(`${column + 0.5} ${(0.496 - (0.47 * high) / peak).toFixed(3)}`);
    bottoms.push(`${column + 0.5} ${(0.504 - (0.47 * low) / peak).toFixed(3)}`);
  }
  return `M${tops.join(" ")} ${bottoms.reverse().join(" ")}Z`;
}

function extremes(samples, start, end) {
  let low = 0;
  let high = 0;
  for (let index = start; index < end; index++) {
    if (samples[index] < low) low = samples[index];
    if (samples[index] > high) high = samples[index];
  }
  return [low, high];
}

/** Plays the recording from memory, so that it can be sought anywhere at once. Fires "load" and "move". */
export class Player extends EventTarget {
  samples = null;
  peak = 1;
  duration = 0;
  #stopAt = Infinity;
  #frame = 0;
  #clicked = null;

  constructor(root) {
    super();
    this.root = root;
    this.audio = root.querySelector("audio");
    this.button = root.querySelector(".play");
    this.button.addEventListener("click", () => this.toggle());
    // Animation frames stop in a hidden tab, where "timeupdate" still comes.
    for (const name of ["play", "pause", "seeking", "timeupdate"]) this.audio.addEventListener(name, () => this.#follow());

    const whole = root.querySelector(".whole");
    const scrub = (event) => {
      const box = whole.getBoundingClientRect();
      if (event.buttons === 1) this.seek(((event.clientX - box.left) / box.width) * this.duration);
    };
    whole.addEventListener("pointerdown", scrub);
    whole.addEventListener("pointermove", scrub);
    this.#load().catch((error) => (root.querySelector(".state").textContent = error.message));
  }

  get time() {
    return this.audio.currentTime;
  }

  /** Whether a view may scroll to follow the sound. It may not while it plays something that was clicked in it. */
  mayScroll(view) {
    return !view.contains(this.#clicked);
  }

  seek(time, clicked = null) {
    this.#stopAt = Infinity;
    this.#clicked = clicked;
    this.audio.currentTime = Math.max(0, Math.min(time, this.duration));
    this.#follow();
  }

  hear(start, end = Infinity, clicked = null) {
    this.seek(start, clicked);
    this.#stopAt = end;
    this.#play();
  }

  toggle() {
    this.#stopAt = Infinity;
    this.#clicked = null;
    if (this.audio.paused) this.#play();
    else this.audio.pause();
  }

  #play() {
    // Refused before the user has touched the page, or cut short by a pause. The button shows the state either way.
    if (this.samples) this.audio.play().catch(() => {});
  }

  async #load() {
    const answer = await fetch(this.root.dataset.audio);
    const type = answer.headers.get("Content-Type") ?? "";
    if (type.startsWith("text/plain")) throw new Error(await answer.text());
    if (type !== "audio/wav") throw new Error("The audio could not be loaded. Reload the page.");
    const wav = await answer.arrayBuffer();
    this.samples = new Int16Array(wav, WAV_HEADER_BYTES);
    this.duration = this.samples.length / SAMPLE_RATE;
    this.peak = Math.max(1, ...extremes(this.samples, 0, this.samples.length).map(Math.abs));
    this.audio.src = URL.createObjectURL(new Blob([wav], { type }));

    const columns = 1200;
    this.root.querySelector(".whole svg").setAttribute("viewBox", `0 0 ${columns} 1`);
    this.root.querySelector(".whole .wave").setAttribute("d", outline(this.samples, columns, this.peak));
    this.root.querySelector(".state").textContent = "";
    this.button.disabled = false;
    this.dispatchEvent(new Event("load"));
    this.#follow();
    if ("autoplay" in this.root.dataset) this.#play();
  }

  #follow() {
    if (this.time >= this.#stopAt) this.audio.pause();
    const isPlaying = !this.audio.paused;
    this.root.classList.toggle("playing", isPlaying);
    this.button.ariaLabel = isPlaying ? "Pause" : "Play";
    this.root.querySelector(".time").textContent = `${clock(this.time, 1)} / ${clock(this.duration)}`;
    this.root.querySelector(".whole .playhead").style.left = `${(100 * this.time) / this.duration}%`;
    this.dispatchEvent(new Event("move"));
    cancelAnimationFrame(this.#frame);
    if (isPlaying) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
