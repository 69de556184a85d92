import { listenForKeys } from "./keyboard.js";
import { Player } from "./player.js";

const root = document.getElementById("player");
listenForKeys(new Player(root));

const form = document.getElementById("rating");
const delivery = form.elements.delivery;
const points = form.querySelectorAll(".points button");

function markPoint() {
  for (const point of points) point.ariaPressed = Number(point.value) === delivery.valueAsNumber;
}

for (const point of points) {
  point.addEventListener("click", () => {
    delivery.value = point.value;
    delivery.focus();
    markPoint();
  });
}
delivery.addEventListener("input", markPoint);
delivery.addEventListener("focus", () => delivery.select());
// A click on the player must not take the keyboard away from the rating.
root.addEventListener("mousedown", (event) => event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.key === "Escape" || (/^\d$/.test(event.key) && !event.target.matches("input, textarea"))) delivery.focus();
});
delivery.select();
markPoint();
