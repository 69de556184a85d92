import { audible, grade } from "./events.js";

/** The words in reading order, with what happened between them. It marks the word that is playing. */
export function showTranscript(paragraph, events, player) {
  for (const event of events.filter(({ kind }) => kind !== "stress")) {
    paragraph.append(Object.assign(audible("span", event), { role: "button" }), `${event.punctuation ?? ""} `);
  }
  listenForArrows(paragraph);
  const words = [...paragraph.querySelectorAll(".word")];
  let marked;
  player.addEventListener("move", () => {
    const time = player.time;
    const now = player.audio.paused ? undefined : words.find(({ event }) => event.start <= time && time < event.end);
    if (now === marked) return;
    marked?.classList.remove("now");
    now?.classList.add("now");
    if (now && player.mayScroll(paragraph)) bringIntoView(paragraph, now);
    marked = now;
  });
}

function bringIntoView(paragraph, word) {
  const top = word.offsetTop - paragraph.scrollTop;
  if (top < 0 || top + word.offsetHeight > paragraph.clientHeight) paragraph.scrollTop += top - paragraph.clientHeight / 4;
}

/** The transcript is one stop for Tab. Inside it, the arrows move from item to item, and Enter or Space plays one. */
function listenForArrows(paragraph) {
  let stop = paragraph.firstElementChild;
  if (stop) stop.tabIndex = 0;
  paragraph.addEventListener("focusin", ({ target }) => {
    if (target === paragraph) return;
    stop.tabIndex = -1;
    stop = Object.assign(target, { tabIndex: 0 });
  });
  // A click must not take the focus: the browser would scroll to it, and Space would no longer pause.
  paragraph.addEventListener("mousedown", (event) => event.preventDefault());
  const actions = {
    ArrowLeft: () => stop.previousElementSibling?.focus(),
    ArrowRight: () => stop.nextElementSibling?.focus(),
    Home: () => paragraph.firstElementChild.focus(),
    End: () => paragraph.lastElementChild.focus(),
    Enter: () => stop.click(),
    " ": () => stop.click(),
  };
  paragraph.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** Says what an event is and, for a word, how each of its sounds was pronounced. */
export function describe(line, { about, phones = [] }) {
  const sounds = phones.filter(({ accuracy }) => accuracy !== null).map(({ symbol, accuracy, sounds_like }) =>
    Object.assign(document.createElement("span"), {
      className: `phone ${grade(accuracy)}`,
      textContent: `${symbol} ${accuracy.toFixed(1)}${sounds_like ? `, sounds like ${sounds_like}` : ""}`,
    }),
  );
  line.replaceChildren(Object.assign(document.createElement("b"), { textContent: about }), ...sounds);
}
