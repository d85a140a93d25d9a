// The diff: moving through it by key, and fetching what the page came without. It fires mam:diff when it has new lines.
import { toast } from "./toast.js";

export const diff = document.getElementById("diff");
export const lines = ".code > :is(.add, .del, .same)";

async function fetchPart(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return [...new DOMParser().parseFromString(await response.text(), "text/html").body.children];
}

// change has the comments put back, and the focus with them.
function change(edit) {
  const focused = document.activeElement;
  edit();
  document.dispatchEvent(new Event("mam:diff"));
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

// load presses a file's button for more of its lines.
export async function load(button) {
  const file = button.closest(".file");
  if (file.ariaBusy) return;
  file.ariaBusy = "true";
  try {
    const [loaded] = await fetchPart(file.dataset.source + button.dataset.load);
    const wasFocused = file.contains(document.activeElement) && !document.activeElement.matches("textarea");
    change(() => file.replaceWith(loaded));
    if (wasFocused) loaded.querySelector(".code, summary").focus({ preventScroll: true });
  } catch {
    file.ariaBusy = null;
    toast("This file could not be loaded. Is `mam web` running?", true);
  }
}

diff.addEventListener("click", ({ target }) => target.matches("[data-load]") && load(target));

const changes = document.getElementById("changes").dataset;
let shown = changes.version;

document.addEventListener("mam:updated", async () => {
  const wanted = changes.version;
  if (wanted === shown) return;
  shown = wanted;
  try {
    const parts = await fetchPart(changes.source);
    if (shown === wanted) change(() => diff.replaceChildren(...parts));
  } catch {
    shown = null; // the next update tries again
  }
});

export function focusOn(element) {
  if (!element) return;
  if (element.matches(lines)) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.matches("summary") ? "start" : "nearest" });
}

// step goes on from the focus, or else from the top of the window.
function step(selector, by) {
  const all = [...diff.querySelectorAll(selector)];
  const here = document.activeElement;
  const top = document.querySelector(".bar").offsetHeight;
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const box = here.getBoundingClientRect();
  const beyond = diff.contains(here) && box.bottom > top && box.top < innerHeight
    ? (element) => here.compareDocumentPosition(element) & side
    : (element) => element.getBoundingClientRect().top > top === by > 0;
  focusOn(by > 0 ? all.find(beyond) : all.findLast(beyond));
}

// pressed returns the key of a shortcut, or nothing for a key that is typed or meant for the browser.
export function pressed(event) {
  const command = (event.ctrlKey || event.altKey) && !"[]".includes(event.key); // some keyboards type those with AltGr
  return command || event.metaKey || event.target.closest("textarea, input, select, dialog") ? "" : event.key;
}

document.addEventListener("keydown", (event) => {
  const arrows = event.target.matches(`.code, ${lines}`) ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const byLine = { j: 1, k: -1, ...arrows }[pressed(event)];
  const byFile = { "]": 1, "[": -1 }[pressed(event)];
  if (!byLine && !byFile) return;
  event.preventDefault();
  step(byLine ? `.file[open] :is(${lines}, .folded button)` : ".file > summary", byLine ?? byFile);
}, { capture: true });
