// The analysis as one list of things that can be heard, which the timeline and the transcript both show.

const TONES = { "L-L%": "a fall", "L-H%": "a low rise", "H-L%": "a level end", "H-H%": "a high rise" };
const LEAD_SECONDS = 0.6; // a pause or an omission is heard with the speech on each side of it
const ACCURACY = { poor: 5, doubtful: 7 }; // each grade is below its figure; the legend in player.html names them

export function listEvents({ words, syllables, pauses, disfluencies, miscues, ignored }) {
  const stressed = syllables.filter((syllable) => syllable.stressed);
  const stressedWords = new Set(stressed.map((syllable) => syllable.word));
  const toned = syllables.filter((syllable) => syllable.tone);
  return [
    ...words.map((word, index) => ({
      ...word,
      kind: ["word", stressedWords.has(index) && "stressed", grade(word.accuracy), word.stress_error && "misstressed"].filter(Boolean).join(" "),
      text: spell(word, words[index - 1]),
      about: describeWord(word),
    })),
    ...miscues.map((miscue) => ({ ...miscue, kind: `miscue ${miscue.kind}`, lead: miscue.kind === "omission" ? LEAD_SECONDS : 0 })),
    ...ignored.map((stretch) => ({ ...stretch, kind: "ignored" })),
    ...stressed.map((syllable) => ({ ...syllable, kind: "stress", text: "", about: `Stress in “${words[syllable.word].text}”` })),
    ...toned.map((syllable, index) => ({
      ...syllable,
      kind: "tone",
      text: syllable.tone,
      about: `Phrase ends with ${TONES[syllable.tone]}`,
      lead: 0.1,
      room: syllable.end - (toned[index - 1]?.end ?? 0), // its label may reach back as far as the tone before it
    })),
    ...pauses.map((pause) => ({
      ...pause,
      kind: pause.within_phrase ? "pause inside" : "pause",
      text: `${(pause.end - pause.start).toFixed(1)} s`,
      about: pause.within_phrase ? "Pause inside a phrase" : "Pause between phrases",
      lead: LEAD_SECONDS,
    })),
    ...disfluencies.map((event) =>
      event.kind === "repeat"
        ? { ...event, text: "repeat", about: "Words that are said again" }
        : { ...event, kind: "filler", text: "uh", about: "Filled pause" },
    ),
  ].sort((first, second) => first.end - second.end);
}

export function grade(accuracy) {
  return accuracy === null ? "" : (Object.keys(ACCURACY).find((name) => accuracy < ACCURACY[name]) ?? "");
}

function describeWord({ text, accuracy, stress_error }) {
  return [`“${text}”`, accuracy !== null && `accuracy ${accuracy.toFixed(1)}`, stress_error && "stress may be on the wrong syllable"].filter(Boolean).join(", ");
}

function spell({ text }, previous) {
  const isCapital = !previous || /[.?!]/.test(previous.punctuation) || /^i($|')/.test(text);
  return isCapital ? text[0].toUpperCase() + text.slice(1) : text;
}

/** The page plays whatever element with a data-start is clicked, and describes its `event`. */
export function audible(tag, event) {
  const element = Object.assign(document.createElement(tag), { className: event.kind, textContent: event.text, title: event.about, tabIndex: -1, event });
  Object.assign(element.dataset, { start: event.start, end: event.end, lead: event.lead ?? 0 });
  return element;
}
