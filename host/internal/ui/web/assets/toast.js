// toast says how an action went, with what is between backticks as code. A failure or a command stays until dismissed.
export function toast(words, failed = false) {
  if (!words) return;
  const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
  const note = make("div", `notice ${failed ? "bad" : "good"}`, "");
  const said = make("span", "lines", "");
  const close = make("button", "quiet", "Dismiss");
  said.append(...words.split(/`([^`]+)`/).map((part, i) => (i % 2 ? make("code", "", part) : part)));
  if (failed) said.prepend(make("b", "", "Not done: "));
  close.onclick = () => note.remove();
  note.append(said, close);
  document.getElementById("toasts").replaceChildren(note);
  if (!failed && !words.includes("`")) setTimeout(close.onclick, 6000);
}
