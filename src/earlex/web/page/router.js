// Shows one view at a time. The address holds its name and numbers, so Back and reloading work.
// A view has a `root`, `commands`, and `show(numbers, arrived)`, which also serves to refresh it.
import { state } from "./api.js";
import { byId } from "./dom.js";
import { stop } from "./player.js";

export const views = {};
export let current;
// The state of the review when the view was last drawn.
export let drawn = {};

export async function refresh() {
  const [name, ...parts] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(views, name) ? views[name] : views.queue;
  const arrived = view !== current;
  if (arrived) {
    stop();
    byId("view").replaceChildren((current = view).root);
    for (const tab of byId("tabs").children)
      tab.ariaCurrent = views[tab.dataset.view] === view ? "page" : null;
  }
  await view.show(parts.map(Number).filter(Number.isSafeInteger), arrived);
  drawn = { ...state };
}

export function go(...parts) {
  history.pushState(null, "", `#${parts.join("/")}`);
  return refresh();
}

// Notes where in a view the person is, without a step in the browser's history.
export function remember(...parts) {
  history.replaceState(null, "", `#${parts.join("/")}`);
}
