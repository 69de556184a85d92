import { audible } from "./events.js";

/** The words in reading order, with their pauses, tones and fillers. It marks the word that is playing. */
export function showTranscript(paragraph, events, player) {
  const spoken = [];
  for (const event of events.filter(({ kind }) => kind !== "stress")) {
    const element = audible("span", event);
    paragraph.append(element, `${event.punctuation ?? ""} `);
    if (event.kind.startsWith("word")) spoken.push({ ...event, element });
  }
  let marked;
  player.addEventListener("move", () => {
    const time = player.time;
    const now = player.audio.paused ? undefined : spoken.find(({ start, end }) => start <= time && time < end)?.element;
    if (now === marked) return;
    marked?.classList.remove("now");
    now?.classList.add("now");
    if (now) paragraph.scrollTop = now.offsetTop - paragraph.offsetTop - paragraph.clientHeight / 2;
    marked = now;
  });
}
