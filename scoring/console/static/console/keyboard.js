const SEEK_SECONDS = 5;

/** Keys for the player, and for every control with a data-key. They work while a rating is typed, but in no other field. */
export function listenForKeys(player) {
  const actions = {
    " ": () => player.toggle(),
    arrowleft: () => player.seek(player.time - SEEK_SECONDS),
    arrowright: () => player.seek(player.time + SEEK_SECONDS),
    r: () => player.hear(0),
  };
  for (const control of document.querySelectorAll("[data-key]")) actions[control.dataset.key] = () => control.click();

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isTyping = event.target.matches("textarea, select:not(#rating select), input:not(#rating [type=number])");
    const isPressing = key === " " && event.target.matches("button:not([tabindex]), summary");
    if (event.defaultPrevented || !Object.hasOwn(actions, key) || isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) actions[key]();
  });
}
