// Commands, each with a key and often a button. They run one after another, so that quick typing
// always acts on what the last key left on the screen.
import { h, notify } from "./dom.js";
import { refresh } from "./router.js";

const NAMES = {
  " ": "Space",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Backspace: "⌫",
  Escape: "Esc",
};
const waiting = [];

// With `urgent`, the work comes right after the one that is running.
export function run(work, urgent = false) {
  waiting.splice(urgent ? 1 : waiting.length, 0, work);
  if (waiting.length === 1) runAll();
}

async function runAll() {
  document.body.ariaBusy = true;
  for (; waiting.length; waiting.shift()) {
    try {
      await waiting[0]();
    } catch (error) {
      // The keys that follow were meant for what this would have left on the screen.
      waiting.splice(1);
      notify(error.message, true);
      if (error.stale) await refresh().catch(() => {});
    }
  }
  document.body.ariaBusy = false;
}

// A handler for an event, that takes its turn among the commands.
export const queued = (work) => (event) => {
  event.stopPropagation();
  run(work);
};

export function keyLabel(key) {
  const own = key.replace("Shift+", "");
  return h("kbd", own !== key && "⇧", NAMES[own] ?? (own.length > 1 ? own : own.toUpperCase()));
}

// A command is { key, label, run }. `also` has further keys, and `repeats` lets a held key go on.
export function button(command, { label = command.label, kind = "", ...more } = {}) {
  return h(
    `button.${kind}`,
    { onclick: queued(command.run), title: command.label, ...more },
    label,
    keyLabel(command.key),
  );
}

// On a keyboard for another script, a letter's key counts as the Latin one in its place.
function keyOf(event) {
  const foreign = /^[^\p{ASCII}]$/u.test(event.key) && event.code.startsWith("Key");
  const key = foreign ? event.code.slice(3) : event.key;
  const shifted = event.shiftKey && /^([a-z]|Arrow.*)$/i.test(key);
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${shifted ? "Shift+" : ""}${key.length > 1 ? key : key.toLowerCase()}`;
}

// Text that was typed before its box was ready.
function typeInto(input, key) {
  if ([...key].length > 1 && key !== "Backspace")
    return input.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const { selectionStart: start, selectionEnd: end } = input;
  if (key === "Backspace")
    input.setRangeText("", start < end ? start : Math.max(start - 1, 0), end, "end");
  else input.setRangeText(key, start, end, "end");
  input.dispatchEvent(new Event("input"));
}

export function listen(commands) {
  const find = (key) =>
    commands().find((command) => command.key === key || command.also?.includes(key));
  // A clicked button gives the keys back, so that Space plays and does not press it again.
  addEventListener(
    "click",
    (event) => event.detail && event.target.closest("button, [type=checkbox]")?.blur(),
    true,
  );
  addEventListener(
    "keydown",
    (event) => {
      if (!event.isTrusted) return;
      const key = keyOf(event),
        pressing = [" ", "Enter"].includes(key) && event.target.closest("button");
      // Once a key is waiting, those after it wait too, so that they stay in order.
      const behind = waiting.some((work) => work.isKey),
        typed = [...event.key].length === 1 && !key.startsWith("Control+");
      if (event.altKey || pressing || (!behind && event.target.closest("input, select, dialog")))
        return;
      if (!find(key) && !(behind && typed)) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.repeat && (waiting.length || !find(key)?.repeats)) return;
      const work = () =>
        document.activeElement.matches("input")
          ? typeInto(document.activeElement, event.key)
          : find(key)?.run();
      run(Object.assign(work, { isKey: true }));
    },
    true,
  );
}
