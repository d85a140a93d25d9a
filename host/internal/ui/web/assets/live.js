// A page in sight listens to the server, and at any news fetches itself and takes over what has changed.
import { morph } from "./morph.js";
import { toast } from "./toast.js";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let tag = "";
let stale = false;
let fetching = false;

let pointer = [-1, -1];
for (const type of ["pointermove", "pointerdown"]) addEventListener(type, (e) => (pointer = [e.clientX, e.clientY]));
const aimedAt = () => document.elementFromPoint(...pointer)?.closest("form[method=post] button");

// A button that has slid under the pointer is not the one that the person means to press.
function disarm(button) {
  const { form } = button;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 700);
}

// orphaned reports whether the person is writing in a form that is about to go. The page then waits for them.
let orphan = null;
function orphaned(next) {
  const form = document.activeElement.closest("main form[id]");
  if (!form?.querySelector("textarea")?.value || next.getElementById(form.id)) return false;
  if (orphan !== form) toast("That no longer waits for an answer. Your words stay until you leave them.", true);
  orphan = form;
  form.addEventListener("focusout", refresh, { once: true });
  return true;
}

async function update() {
  const response = await fetch(location.href, { headers: { "If-None-Match": tag, "Mam-Live": "1" } });
  if (response.status === 304) return;
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!next.getElementById("main") || orphaned(next)) return;
  tag = response.headers.get("ETag");
  document.title = next.title;
  const focused = document.activeElement;
  const holder = focused.closest("[id]")?.getAttribute("id");
  const parts = ["tabs", "errand"].concat("still" in document.body.dataset ? [] : "main");
  const aimOf = (button) => button && button.form.getAttribute("action") + button.value;
  const aim = aimOf(aimedAt());
  for (const id of parts) morph(byId(id), next.getElementById(id));
  document.dispatchEvent(new Event("mam:updated"));
  if (aimedAt() && aimOf(aimedAt()) !== aim) disarm(aimedAt());
  if (document.activeElement === focused) return;
  // It has moved, or its row has, perhaps into a fold.
  const heir = focused.isConnected ? focused : byId(holder)?.querySelector("[data-item]");
  (heir?.closest("details:not([open])")?.querySelector("summary") ?? heir)?.focus({ preventScroll: true });
}

// refresh fetches the page again: at once, or once more after a fetch that is under way.
export async function refresh() {
  stale = true;
  if (fetching) return;
  fetching = true;
  while (stale) {
    stale = false;
    const began = performance.now();
    await update().catch(() => {}); // the socket tells of a server that has gone
    // However much news there is, a page spends most of its time at rest.
    await sleep(Math.min(2000, Math.max(250, 3 * (performance.now() - began))));
  }
  fetching = false;
}

function show(connected) {
  byId("offline").hidden = connected;
  byId("link").className = `link ${connected ? "good" : "warn"}`;
  byId("link").textContent = connected ? "Live" : "Disconnected";
}

let socket = null;
let pause = 250;

function connect() {
  if (socket || document.hidden) return;
  const own = new WebSocket(`${location.origin.replace(/^http/, "ws")}${document.documentElement.dataset.root}live`);
  socket = own;
  own.onmessage = refresh;
  own.onopen = () => {
    pause = 250;
    show(true);
    refresh();
  };
  own.onclose = () => {
    if (socket !== own) return;
    socket = null;
    show(false);
    pause = Math.min(2 * pause, 3000);
    setTimeout(connect, pause);
  };
}

document.addEventListener("visibilitychange", () => {
  socket?.close();
  socket = null;
  connect();
});
connect();
setInterval(() => "restless" in document.body.dataset && socket?.readyState === WebSocket.OPEN && refresh(), 1000);
