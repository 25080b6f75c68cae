// How each screen is answered: with which kind of input, on how large a screen, and with what breaks.

let input = null;
let hiddenMs = 0;
let hiddenSince = null;

function noteVisibility() {
  const now = performance.now();
  if (hiddenSince !== null) hiddenMs += now - hiddenSince;
  hiddenSince = document.hidden ? now : null;
}

document.addEventListener("visibilitychange", noteVisibility);
addEventListener(
  "pointerdown",
  ({ pointerType }) => (input = ["touch", "pen"].includes(pointerType) ? pointerType : "mouse"),
  true,
);
addEventListener("keydown", () => (input = "keyboard"), true);

export function startConditions() {
  noteVisibility();
  hiddenMs = 0;
  input = null;
}

export function conditions() {
  noteVisibility();
  return {
    input,
    screen_width: Math.round(screen.width),
    screen_height: Math.round(screen.height),
    window_width: Math.round(innerWidth),
    window_height: Math.round(innerHeight),
    hidden_ms: Math.round(hiddenMs),
  };
}

// A key presses the button that shows it. In layouts without Latin letters or plain digits, the key's place counts.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !event.key) return;
  const key = /^[a-z0-9]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit|Numpad)/, "");
  const button = Array.from(document.querySelectorAll("button[data-key]")).find(
    ({ dataset }) => dataset.key === key.toLowerCase(),
  );
  if (!button) return;
  event.preventDefault();
  button.click();
});
