// The dictionary and the queue: entries at the side, and one of them with its examples.
import { get, post, state } from "./api.js";
import { button, queued } from "./commands.js";
import { decide, entryCommands, tokenCommands } from "./decisions.js";
import { pickEntry } from "./dialogs.js";
import { clamp, counted, fill, h, number } from "./dom.js";
import { exampleList } from "./examples.js";
import { PAGE, sideList } from "./list.js";
import { stop } from "./player.js";
import { drawn, refresh, remember } from "./router.js";
import { findLike } from "./similar.js";
import { entryRow, gloss, nameOf, sameSpan, spelling } from "./words.js";

const EXAMPLES = 20;
const MENUS = {
  show: { all: "All entries", guessed: "Not judged", confirmed: "Confirmed", rejected: "Rejected" },
  order: { best: "Best first", count: "Most heard", spelling: "By spelling", gloss: "By gloss" },
};

// The queue lists only what waits for a verdict, asks about a sample, and moves on by itself.
export function entryView(name) {
  const isQueue = name === "queue";
  let listed = { rows: [], total: 0 },
    listRows = PAGE,
    position = 0;
  let entry = null,
    exampleRows = null,
    ticked = [],
    edition;

  async function loadList() {
    listed = await get("entries", {
      ...(isQueue ? { order: "queue" } : list.values()),
      rows: listRows,
    });
  }

  async function loadEntry(wanted) {
    const fresh = wanted !== entry?.entry || edition !== state.edition;
    if (fresh) [exampleRows, ticked] = [null, []];
    const sample = isQueue && !exampleRows ? 1 : null;
    const found =
      wanted === undefined ? {} : await get("entry", { entry: wanted, sample, rows: exampleRows });
    entry = found.examples ? found : null;
    edition = state.edition;
    ticked = entry?.examples.filter(isTicked) ?? [];
    const index = listed.rows.findIndex((row) => row.entry === wanted);
    if (index >= 0) position = index;
    remember(name, ...(entry ? [entry.entry + 1] : []));
    draw(fresh);
  }

  async function moveTo(index, sound = true) {
    if (index >= listRows - 1 && listRows < listed.total) await more();
    stop();
    await loadEntry(listed.rows[clamp(index, 0, listed.rows.length - 1)]?.entry);
    if (sound) examples.hearAll();
  }

  async function show([wanted]) {
    await loadList();
    let known = wanted > 0 ? wanted - 1 : entry?.entry;
    // After an update the old number means another entry, so this one is found by its best example.
    if (entry && known === entry.entry && edition !== state.edition) {
      known = (await post("describe", { like: entry.token })).like?.entry;
    }
    await loadEntry(known);
    if (!entry) await moveTo(position, false);
  }

  async function more() {
    listRows += PAGE;
    await loadList();
    draw();
  }

  function moreExamples() {
    exampleRows = (exampleRows ?? (isQueue ? 0 : EXAMPLES)) + EXAMPLES;
    return loadEntry(entry.entry);
  }

  // After a verdict, the queue's next entry has taken this one's place.
  async function onward() {
    if (!isQueue) return refresh();
    await loadList();
    await moveTo(position);
  }

  const isTicked = (example) => ticked.some((other) => sameSpan(other, example));
  const ifAny = (work) => () => entry && work();
  const judge = (verdict, withGloss) =>
    ifAny(() => {
      const values = {
        token: entry.token,
        verdict,
        heard: examples.heard(),
        gloss: (withGloss && entry.gloss) || undefined,
      };
      stop();
      return decide("judge", values, verdict === "guessed" ? refresh : onward);
    });

  function merge() {
    const own = entry,
      seen = drawn.edition;
    const after = (into) => () => {
      if (!isQueue) remember(name, into.entry + 1);
      return onward();
    };
    pickEntry(`Merge ${nameOf(own)} into`, { but: own.entry }, (into) =>
      decide("merge", { token: own.token, into: into.token }, after(into), seen),
    );
  }

  function tick() {
    const own = examples.selected();
    ticked = isTicked(own) ? ticked.filter((other) => !sameSpan(other, own)) : [...ticked, own];
    draw();
  }

  // Pressed while it is on, it makes the example a guess again.
  function verdictButton(name, sign, on) {
    const { label, run } = commands[on ? "unsure" : name];
    return h(
      `button.verdict.${name}.${on ? "on" : ""}`,
      { title: label, onclick: queued(run) },
      sign,
    );
  }

  const list = sideList({
    ...(isQueue ? {} : { placeholder: "Gloss or spelling", menus: MENUS }),
    async changed() {
      listRows = PAGE;
      await loadList();
      await moveTo(0, false);
    },
    more,
  });
  const examples = exampleList({
    extras: (example) => [
      verdictButton("yes", "✓", example.status === "confirmed"),
      verdictButton("no", "✕", example.status === "rejected"),
      h("input", {
        type: "checkbox",
        title: commands.tick.label,
        checked: isTicked(example),
        tabIndex: -1,
        onclick: queued(tick),
      }),
    ],
    tools: () => [
      button(commands.yes, { label: "Yes", kind: "quiet" }),
      button(commands.no, { label: "No", kind: "quiet" }),
      button(commands.move, {
        label: ticked.length ? `Move ${ticked.length} ticked` : "Move",
        kind: "quiet",
      }),
      state.audio && button(commands.find, { label: "Sounds like", kind: "quiet" }),
    ],
  });
  const commands = {
    confirm: {
      key: "c",
      label: "Confirm the entry, and the examples that you have heard",
      run: judge("confirmed"),
    },
    accept: { key: "a", label: "The same, and accept its gloss", run: judge("confirmed", true) },
    reject: { key: "x", label: "Reject the entry: it is not a word", run: judge("rejected") },
    reopen: { key: "o", label: "Reopen the entry", run: judge("guessed") },
    ...entryCommands(() => entry),
    merge: { key: "m", label: "Merge it into another entry", run: ifAny(merge) },
    nextEntry: {
      key: "j",
      also: ["ArrowRight"],
      label: "Next entry",
      repeats: true,
      run: () => moveTo(position + 1),
    },
    previousEntry: {
      key: "k",
      also: ["ArrowLeft"],
      label: "Previous entry",
      repeats: true,
      run: () => moveTo(position - 1),
    },
    ...examples.commands,
    ...tokenCommands(examples.selected, examples.onward, () => ticked),
    tick: { key: "v", label: "Tick it, to move several at once", run: ifAny(tick) },
    find: {
      key: "f",
      label: "Find what sounds like it",
      run: ifAny(() => findLike(examples.selected())),
    },
  };
  const head = h(".head"),
    foot = h(".foot"),
    bar = h(".bar"),
    scroller = h(".scroller", examples.root, foot);
  const heardNote = h("span.hint");
  examples.root.addEventListener("select", () => {
    const { length } = examples.heard();
    heardNote.textContent = length ? `also confirms the ${number(length)} heard` : "";
  });

  function draw(fresh) {
    const items = listed.rows.map((row, i) => ({
      content: entryRow(row),
      selected: row.entry === entry?.entry,
      choose: () => moveTo(i),
    }));
    const heading = isQueue
      ? `${number(listed.total)} to judge, the most worthwhile first`
      : counted(listed.total, "entry", "entries");
    list.draw(items, heading, listed.rows.length < listed.total);
    if (fresh) {
      list.reveal();
      scroller.scrollTo(0, 0);
    }
    fill(
      head,
      entry
        ? title()
        : h("p.empty", isQueue ? "Every entry has been judged." : "No entry matches."),
    );
    examples.draw(entry?.examples ?? [], entry?.gloss ?? "", fresh);
    drawBar();
    fill(
      foot,
      entry?.examples.length < entry?.total &&
        h(
          "button.more",
          { onclick: queued(moreExamples) },
          `${entry.examples.length} of ${entry.total} examples: show more`,
        ),
    );
  }

  function title() {
    const facts = [
      entry.spelling && `w${entry.entry + 1}`,
      `heard ${counted(entry.count, "time")}`,
      entry.status === "guessed" && `confidence ${entry.confidence.toFixed(2)}`,
    ];
    return [
      state.audio &&
        h("button.play.large", { title: commands.all.label, onclick: queued(commands.all.run) }),
      h(
        ".title",
        h("h1", spelling(entry), gloss(entry)),
        h(
          "p.hint",
          h(`span.badge.${entry.status}`, entry.status),
          facts.filter(Boolean).join(" · "),
        ),
      ),
      h(
        ".line",
        button(commands.spell),
        button(commands.gloss),
        button(commands.merge, { label: "Merge" }),
      ),
    ];
  }

  function drawBar() {
    fill(
      bar,
      entry && [
        h("span.question", "Is this one word?"),
        entry.gloss &&
          !entry.glossed &&
          button(commands.accept, { label: "Confirm with gloss", kind: "main" }),
        button(commands.confirm, {
          label: "Confirm",
          kind: entry.gloss && !entry.glossed ? "" : "main",
        }),
        button(commands.reject, { label: "Reject", kind: "bad" }),
        entry.status !== "guessed" && button(commands.reopen, { label: "Reopen" }),
        button(commands.nextEntry, { label: isQueue ? "Skip" : "Next" }),
        heardNote,
      ],
    );
  }

  return {
    root: h(".split", list.root, h("section", head, scroller, examples.toolbar, bar)),
    commands,
    show,
    search: isQueue ? null : list.focus,
  };
}
