import { clock } from "./player.js";

const form = document.getElementById("upload");
const input = form.elements.audio;
const button = document.getElementById("record");
const state = document.getElementById("recorder-state");
const preview = form.querySelector("audio");
const idleLabel = button.textContent;
let recorder;

async function start() {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only over HTTPS or on localhost");
  // Noise suppression and gain control would change the pauses and stresses that are to be measured.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const started = performance.now();
  const timer = setInterval(() => (state.textContent = `Recording, ${clock((performance.now() - started) / 1000)}`), 250);
  recorder = new MediaRecorder(stream);
  recorder.addEventListener("dataavailable", ({ data }) => {
    clearInterval(timer);
    for (const track of stream.getTracks()) track.stop();
    const chosen = new DataTransfer();
    chosen.items.add(new File([data], "microphone", { type: data.type }));
    input.files = chosen.files;
    input.setCustomValidity("");
    Object.assign(preview, { src: URL.createObjectURL(data), hidden: false });
    show(false, "Recorded. Listen, or score it.");
  });
  recorder.start();
  show(true, "Recording");
}

function show(isRecording, text) {
  button.textContent = isRecording ? "Stop" : idleLabel;
  form.elements.score.disabled = isRecording;
  state.textContent = text;
}

button.addEventListener("click", async () => {
  if (recorder?.state === "recording") return recorder.stop();
  button.disabled = true;
  await start().catch((error) => show(false, `The microphone cannot be used: ${error.message}.`));
  button.disabled = false;
});

input.addEventListener("change", () => {
  const limit = Number(input.dataset.maxBytes);
  input.setCustomValidity(input.files[0]?.size > limit ? `The file is over ${limit >> 20} MB.` : "");
  input.reportValidity();
  preview.hidden = true;
});
