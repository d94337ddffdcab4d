// Commands, each with a key and often a button. They run one after another, so that quick typing
// always acts on what the last key left on the screen.
import { h, notify } from "./dom.js";
import { refresh } from "./router.js";

const NAMES = { " ": "Space", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Backspace: "⌫", Escape: "Esc" };
let last = Promise.resolve(), waiting = 0;

export function run(work) {
  document.body.ariaBusy = ++waiting > 0;
  last = last.then(work).catch(async (error) => {
    notify(error.message, true);
    if (error.stale) await refresh().catch(() => {});
  }).finally(() => (document.body.ariaBusy = --waiting > 0));
  return last;
}

// A handler for an event, that takes its turn among the commands.
export const queued = (work) => (event) => {
  event?.stopPropagation();
  run(work);
};

export const keyLabel = (key) => h("kbd", key.replace("Shift+", "⇧").replace("Control+", "Ctrl ").replace(/[^⇧ ]+$|^ $/, (own) => NAMES[own] ?? (own.length > 1 ? own : own.toUpperCase())));

// A command is { key, label, run }; `repeats` lets a held key go on.
export function button(command, { label = command.label, kind = "", ...more } = {}) {
  return h(`button.${kind}`, { onclick: queued(command.run), title: command.label, ...more }, label, keyLabel(command.key));
}

// On a keyboard for another script, a letter's key counts as the Latin one in its place.
function keyOf(event) {
  const foreign = /^[^\p{ASCII}]$/u.test(event.key) && event.code.startsWith("Key");
  const key = foreign ? event.code.slice(3) : event.key;
  const shifted = event.shiftKey && /^([a-z]|Arrow.*)$/i.test(key);
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${shifted ? "Shift+" : ""}${key.length > 1 ? key : key.toLowerCase()}`;
}

// Text that was typed before its box had opened.
function typeInto(input, key) {
  if (key === "Enter") input.dispatchEvent(new KeyboardEvent("keydown", { key }));
  else if ([...key].length === 1) {
    input.setRangeText(key, input.selectionStart, input.selectionEnd, "end");
    input.dispatchEvent(new Event("input"));
  }
}

export function listen(commands) {
  const find = (key) => commands().find((command) => command.key === key || command.also?.includes(key));
  // A clicked button gives the keys back, so that Space plays and does not press it again.
  addEventListener("click", (event) => event.detail && event.target.closest("button, a")?.blur(), true);
  addEventListener("keydown", (event) => {
    const key = keyOf(event), pressing = [" ", "Enter"].includes(key) && event.target.closest("button, a");
    if (event.altKey || pressing || event.target.closest("input, select, dialog")) return;
    if (!find(key) && (!waiting || key.startsWith("Control+") || [...event.key].length > 1)) return;
    event.preventDefault();
    if (event.repeat && (waiting || !find(key)?.repeats)) return;
    run(() => (document.activeElement.matches("input") ? typeInto(document.activeElement, event.key) : find(key)?.run()));
  });
}
