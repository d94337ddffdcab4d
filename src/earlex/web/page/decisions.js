// Sends decisions, takes them back, and has the commands that several views share.
import { post, state } from "./api.js";
import { askText, pickEntry } from "./dialogs.js";
import { counted, notify } from "./dom.js";
import { drawn, refresh, remember } from "./router.js";
import { nameOf } from "./words.js";

// Where this tab was at each of its decisions, to go back there on undo.
const places = new Map();
const slim = ({ utterance, start, end, entry }) => ({ utterance, start, end, entry });

// `after` moves the view on, in place of refreshing it where it is.
export async function decide(
  action,
  { token, into, tokens, heard, ...values },
  after = refresh,
  edition = drawn.edition,
) {
  const place = location.hash.slice(1);
  const named = {
    token: token && slim(token),
    into: into && slim(into),
    tokens: tokens?.map(slim),
    heard: heard?.map(slim),
  };
  await post("decide", { action, edition, ...named, ...values });
  places.set(state.undo[0], { place, edition });
  notify(state.undo[1]);
  await after();
}

// It names the decision that its button shows, so two tabs cannot both undo one.
export async function reverse(verb) {
  if (!state[verb]) return notify(`There is nothing to ${verb}`);
  const [id, title] = state[verb];
  await post(verb, { id });
  notify(`${verb === "undo" ? "Undone" : "Redone"}: ${title}`);
  if (places.get(id)?.edition === state.edition) remember(places.get(id).place);
  await refresh();
}

// `entry()` gives the entry that is selected, if any.
export function entryCommands(entry) {
  const write = (action, name, hint) => () => {
    const own = entry(),
      { edition } = drawn;
    if (!own) return;
    const save = (text) => decide(action, { token: own.token, text }, refresh, edition);
    askText(
      `The ${name} of ${nameOf(own)}`,
      own[name],
      `It holds for the whole entry: ${counted(own.count, "example")}. ${own[name] ? hint : ""}`,
      save,
    );
  };
  return {
    spell: {
      key: "s",
      label: "Spell",
      run: write("spell", "spelling", "Save it as it is to accept it."),
    },
    gloss: {
      key: "g",
      label: "Gloss",
      run: write("gloss", "gloss", "Save it as it is to accept it, or empty to strike it out."),
    },
  };
}

// `token()` gives the token that is selected, and `after` goes on to the next.
export function tokenCommands(token, after, ticked = () => []) {
  const judge = (verdict, next) => () =>
    token() && decide("judge token", { token: token(), verdict }, next);
  const move = () => {
    const tokens = ticked().length ? ticked() : [token()],
      { edition } = drawn;
    if (!tokens[0]) return;
    pickEntry(
      `Move ${counted(tokens.length, "example")} to`,
      { but: tokens[0].entry, fresh: "A new entry" },
      (entry) => decide("move", { tokens, into: entry?.token }, refresh, edition),
    );
  };
  return {
    yes: { key: "y", label: "Yes, it is this word", run: judge("confirmed", after) },
    no: { key: "n", label: "No, it is not this word", run: judge("rejected", after) },
    unsure: { key: "Backspace", label: "Make it a guess again", run: judge("guessed") },
    move: { key: "t", label: "Move it to another entry, or to a new one", run: move },
  };
}
