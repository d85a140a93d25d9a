// Comments on the lines of the diff. Each key press is stored as a draft, until the server has accepted the rework.
//
// A comment belongs to a line of one exact content of a file: git's blob. So it stays where it is through any change to
// other files, and is never moved to a line that only has the same number.
import { diff, focusOn, lines, load, pressed } from "./diff.js";
import { drafts } from "./drafts.js";

const byId = (id) => document.getElementById(id);
const form = byId("rework");
const key = `comments:${form.dataset.draft}`;
const written = (comment) => comment.words.trim() !== "";
const placeOf = ({ removed, blob, line, path }) => JSON.stringify([removed, blob, line, path]);

// All comments by their place, and their boxes. An empty one has a box and is not stored.
let comments = drafts.get(key) ?? {};
const boxes = new Map();
let unkept = false;

// edit starts from what is stored, so that two tabs do not undo each other.
function edit(change) {
  if (!unkept) comments = drafts.get(key) ?? {};
  change();
  unkept = (Object.keys(comments).length ? drafts.set(key, comments) : drafts.remove(key)) === null;
  byId("unkept").hidden = !unkept;
  list();
}

function commentOn(row) {
  const file = row.closest(".file").dataset;
  const removed = row.matches(".del");
  const [blob, path, line] = removed ? [file.old, file.oldPath, row.dataset.o] : [file.new, file.newPath, row.dataset.n];
  return { commit: file.commit, removed, blob, path, line: Number(line), code: row.firstChild.textContent, words: "" };
}

function fileOf({ removed, blob, path }) {
  const side = removed ? "old" : "new";
  return [...diff.querySelectorAll(`.file[data-${side}="${blob}"]`)].find((f) => f.dataset[`${side}Path`] === path);
}

const rowOf = (c) => fileOf(c)?.querySelector(c.removed ? `.del[data-o="${c.line}"]` : `[data-n="${c.line}"]`);
const nameOf = (c) => `${c.path}:${c.line}${c.removed ? " (removed)" : ""}`;

function close(place) {
  boxes.get(place)?.element.remove();
  boxes.delete(place);
}

function boxOf(comment) {
  const place = placeOf(comment);
  if (boxes.has(place)) return boxes.get(place);
  const element = byId("blank").firstElementChild.cloneNode(true);
  const field = element.querySelector("textarea");
  element.querySelector("b").textContent = nameOf(comment);
  element.querySelector("pre").textContent = comment.code;
  field.ariaLabel = `Comment on ${nameOf(comment)}`;
  field.value = comment.words;
  field.oninput = () => {
    const now = { ...comment, words: field.value };
    edit(() => (written(now) ? (comments[place] = now) : delete comments[place]));
  };
  const leave = () => {
    if (!comments[place]) close(place);
    focusOn(rowOf(comment) ?? byId("words"));
    list();
  };
  field.onkeydown = (event) => {
    const done = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (!done || event.isComposing) return;
    event.preventDefault();
    leave();
  };
  element.querySelector("[name=done]").onclick = leave;
  element.querySelector("[name=delete]").onclick = () => {
    edit(() => delete comments[place]);
    leave();
  };
  boxes.set(place, { comment, element, field });
  return boxes.get(place);
}

function open(row) {
  const comment = commentOn(row);
  for (const place of boxes.keys()) if (!comments[place]) close(place);
  const { element, field } = boxOf(comment);
  if (row.nextSibling !== element) row.after(element);
  field.focus();
}

// show puts each box below its line, which it may have to fetch, or else with those that are outdated.
function show() {
  Object.values(comments).forEach(boxOf);
  for (const { comment, element } of boxes.values()) {
    const row = rowOf(comment);
    const more = fileOf(comment)?.querySelector("[data-load]");
    if (row && row.nextSibling !== element) row.after(element);
    else if (!row && more) load(more);
    else if (!row && element.parentNode !== byId("outdated")) byId("outdated").append(element);
  }
  list();
}

// list shows, by the button that sends them, the comments that have no box there.
function list() {
  const all = Object.values(comments);
  const placed = all.filter((comment) => boxOf(comment).element.parentNode !== byId("outdated"));
  byId("placed").replaceChildren(...placed.map((comment) => {
    const [item, link, words] = ["li", "button", "span"].map((tag) => document.createElement(tag));
    Object.assign(link, { type: "button", className: "quiet", textContent: nameOf(comment) });
    link.onclick = () => {
      fileOf(comment).open = true;
      boxOf(comment).field.focus();
    };
    words.textContent = comment.words;
    item.append(link, words);
    return item;
  }));
  const outdated = byId("outdated").querySelectorAll(".comment").length;
  byId("outdated").hidden = !outdated;
  const tally = byId("tally").firstChild;
  tally.hidden = !all.length;
  tally.textContent = `${all.length} ${all.length === 1 ? "comment" : "comments"} to send`;
  if (outdated) tally.append(`, ${outdated} outdated`);
}

diff.addEventListener("click", ({ target }) => {
  const row = target.closest(lines);
  // A drag selects code, as anywhere else.
  if (row && !(getSelection().toString() && row.contains(getSelection().focusNode))) open(row);
});

document.addEventListener("keydown", (event) => {
  const key = pressed(event);
  if (key === "r") byId("words").focus();
  else if ((key === "c" || key === "Enter") && event.target.matches(lines)) open(event.target);
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  if (!event.target.closest("[href='#rework']")) return;
  event.preventDefault();
  form.scrollIntoView({ block: "nearest" });
  byId("words").focus();
});

// The tally would cover the form that it leads to.
new IntersectionObserver((seen) => (byId("tally").hidden = seen.at(-1).isIntersecting)).observe(byId("words"));

let sent = {};

form.addEventListener("formdata", ({ formData }) => {
  sent = structuredClone(comments);
  formData.set("comments", JSON.stringify(Object.values(sent)));
});

// What was written while the rework was on its way has not been sent, and stays.
form.addEventListener("mam:done", () => edit(() => {
  for (const [place, { words }] of Object.entries(sent)) {
    if (comments[place]?.words !== words) continue;
    delete comments[place];
    close(place);
  }
}));

// Another tab has written.
addEventListener("storage", () => {
  if (unkept) return;
  const before = comments;
  comments = drafts.get(key) ?? {};
  for (const [place, { field }] of boxes) {
    if (before[place] && !comments[place]) close(place);
    else if (comments[place] && field.value !== comments[place].words) field.value = comments[place].words;
  }
  show();
});

document.addEventListener("mam:diff", show);
show();
