// Plays any stretch of an answer from the sound that the page holds, and lets the arrow keys move along a transcript.

const WORD_MARGIN_SECONDS = 0.04;
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
let context, decoded, playing;

// Only the last answer that was played stays decoded, because a minute of sound takes over 10 MB.
function soundOf(answer) {
  if (decoded?.answer !== answer) {
    const buffer = loaded.then(() => {
      const text = atob(document.getElementById(answer.dataset.sound).textContent);
      const bytes = new Uint8Array(text.length);
      for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
      return context.decodeAudioData(bytes.buffer);
    });
    decoded = { answer, buffer };
  }
  return decoded.buffer;
}

function stop() {
  playing?.source?.stop();
  playing?.control.classList.remove("playing");
  playing = undefined;
}

async function play(control) {
  const wasPlaying = playing?.control === control;
  stop();
  if (wasPlaying) return;
  const answer = control.closest(".answer");
  const turn = (playing = { control });
  control.classList.add("playing");
  try {
    // Without this, an iPhone whose ringer is off plays nothing.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    context ??= new AudioContext();
    context.resume();
    const buffer = await soundOf(answer);
    if (playing !== turn) return;
    const margin = Number(control.dataset.margin ?? WORD_MARGIN_SECONDS);
    const start = Math.max(Number(control.dataset.start) - margin, 0);
    turn.source = new AudioBufferSourceNode(context, { buffer });
    turn.source.connect(context.destination);
    turn.source.onended = () => playing === turn && stop();
    turn.source.start(0, start, Number(control.dataset.end) + margin - start);
    if (control.title) answer.querySelector(".hint").textContent = `${control.firstChild.textContent}: ${control.title}.`;
  } catch {
    stop();
    answer.querySelector(".hint").textContent = "This browser cannot play the recording. Try a newer one.";
  }
}

addEventListener("click", (event) => {
  const control = event.target.closest("[data-start]");
  if (control) play(control);
});
addEventListener("keydown", (event) => event.key === "Escape" && stop());

// A transcript is one stop for the Tab key. Inside it, left and right go by words, and up and down by marks.
for (const transcript of document.querySelectorAll("[data-sound] .transcript")) {
  const pieces = [...transcript.querySelectorAll("[data-start]")];
  let current = pieces[0];
  current.tabIndex = 0;
  transcript.addEventListener("focusin", (event) => {
    current.tabIndex = -1;
    current = event.target;
    current.tabIndex = 0;
  });
  transcript.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = pieces.indexOf(current);
    const action = {
      ArrowRight: () => pieces[at + 1]?.focus(),
      ArrowLeft: () => pieces[at - 1]?.focus(),
      ArrowDown: () => pieces.slice(at + 1).find((piece) => piece.title)?.focus(),
      ArrowUp: () => pieces.slice(0, at).findLast((piece) => piece.title)?.focus(),
      Home: () => pieces[0].focus(),
      End: () => pieces.at(-1).focus(),
      Enter: () => play(current),
      " ": () => play(current),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
