// The analysis as one list of things that can be heard, which the timeline and the transcript both show.

const TONES = { "L-L%": "a fall", "L-H%": "a low rise", "H-L%": "a level end", "H-H%": "a high rise" };
const PAUSE_LEAD_SECONDS = 0.6; // a pause is heard with the speech on each side of it

export function listEvents({ words, syllables, pauses, disfluencies }) {
  const stressed = syllables.filter((syllable) => syllable.stressed);
  const stressedWords = new Set(stressed.map((syllable) => syllable.word));
  const toned = syllables.filter((syllable) => syllable.tone);
  return [
    ...words.map((word, index) => ({
      ...word,
      kind: stressedWords.has(index) ? "word stressed" : "word",
      text: spell(word, words[index - 1]),
      about: word.text,
    })),
    ...stressed.map((syllable) => ({ ...syllable, kind: "stress", text: "", about: `Stress in “${words[syllable.word].text}”` })),
    ...toned.map((syllable) => ({ ...syllable, kind: "tone", text: syllable.tone, about: `Phrase ends with ${TONES[syllable.tone]}`, lead: 0.1 })),
    ...pauses.map((pause) => ({
      ...pause,
      kind: pause.within_phrase ? "pause inside" : "pause",
      text: `${(pause.end - pause.start).toFixed(1)} s`,
      about: pause.within_phrase ? "Pause inside a phrase" : "Pause between phrases",
      lead: PAUSE_LEAD_SECONDS,
    })),
    ...disfluencies.map((event) =>
      event.kind === "repeat"
        ? { ...event, text: "repeat", about: "Words that are said again" }
        : { ...event, kind: "filler", text: "uh", about: "Filled pause" },
    ),
  ].sort((first, second) => first.end - second.end);
}

function spell({ text }, previous) {
  const isCapital = !previous || /[.?!]/.test(previous.punctuation) || /^i($|')/.test(text);
  return isCapital ? text[0].toUpperCase() + text.slice(1) : text;
}

/** The page plays whatever element with a data-start is clicked. */
export function audible(tag, event) {
  const element = Object.assign(document.createElement(tag), { className: event.kind, textContent: event.text, title: event.about });
  Object.assign(element.dataset, { start: event.start, end: event.end, lead: event.lead ?? 0 });
  return element;
}
