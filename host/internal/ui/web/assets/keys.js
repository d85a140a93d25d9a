// Shortcuts. A key presses the element with that data-key, and j and k step through those with data-item.
const typing = "textarea, select, input:not([type=checkbox], [type=radio])";

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) => item.checkVisibility());
  const here = document.activeElement;
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = items.filter((item) => here.compareDocumentPosition(item) & side);
  beyond.at(by > 0 ? 0 : -1)?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const command = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || event.isComposing) return;
  if (key === "Enter" && command && target.form) {
    event.preventDefault();
    target.form.requestSubmit(target.form.querySelector("button.primary"));
  }
  if (command || event.altKey || target.matches(typing) || target.closest("dialog")) return;
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!element) return;
  event.preventDefault();
  if (element.matches(typing)) element.focus();
  else element.click();
});
