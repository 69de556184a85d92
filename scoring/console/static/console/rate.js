import { listenForKeys } from "./keyboard.js";
import { Player } from "./player.js";

const root = document.getElementById("player");
listenForKeys(new Player(root));

const form = document.getElementById("rating");
const delivery = form.elements.delivery;
const points = form.querySelectorAll(".points button");

function markPoint() {
  for (const point of points) point.ariaPressed = delivery.value !== "" && Number(point.value) === Number(delivery.value);
}

for (const point of points) {
  point.addEventListener("click", () => {
    delivery.value = point.value;
    delivery.focus();
    markPoint();
  });
}
delivery.addEventListener("input", markPoint);
delivery.addEventListener("focus", () => delivery.select?.());
// A click on the player must not take the keyboard away from the rating.
root.addEventListener("mousedown", (event) => event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.key === "Escape" || (/^\d$/.test(event.key) && !event.target.matches("input, select, textarea"))) delivery.focus();
});
// On a scale of named levels the fields are lists, in which Enter would not save.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("select")) {
    event.preventDefault();
    form.requestSubmit();
  }
});
delivery.select?.();
markPoint();
