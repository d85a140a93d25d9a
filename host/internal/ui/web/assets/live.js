// A page in sight listens to the server, and at any news fetches itself and takes over what has changed.
import { morph } from "./morph.js";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let tag = "";
let stale = false;
let fetching = false;

async function update() {
  const response = await fetch(location.href, { headers: { "If-None-Match": tag, "Mam-Live": "1" } });
  if (response.status === 304) return;
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!next.getElementById("main")) return;
  tag = response.headers.get("ETag");
  document.title = next.title;
  const focused = document.activeElement;
  const holder = focused.closest("[id]")?.getAttribute("id");
  const parts = ["tabs", "errand"].concat("still" in document.body.dataset ? [] : "main");
  for (const id of parts) morph(byId(id), next.getElementById(id));
  document.dispatchEvent(new Event("mam:updated"));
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
