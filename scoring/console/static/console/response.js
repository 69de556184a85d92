import { listEvents } from "./events.js";
import { listenForKeys } from "./keyboard.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { describe, showTranscript } from "./transcript.js";

const root = document.getElementById("player");
const player = new Player(root);
listenForKeys(player);

const analysis = JSON.parse(document.getElementById("timeline")?.textContent ?? "null");
if (analysis) {
  const events = listEvents(analysis);
  new Timeline(root, analysis, events, player);
  showTranscript(root.querySelector(".transcript"), events, player);
  for (const name of ["click", "focusin"]) {
    root.addEventListener(name, ({ target }) => target.event && describe(root.querySelector(".chosen"), target.event));
  }
}

addEventListener("click", (event) => {
  const { start, end, lead = 0 } = event.target.closest("[data-start]")?.dataset ?? {};
  if (start) player.hear(Number(start) - Number(lead), Number(end) + Number(lead), event.target);
});
