// morph makes an element like another, and touches only what differs, so focus, scroll and typed text stay.
// Children are matched by id, or else by their place.

// These belong to the person, or to a script.
const owned = (name) => name === "open" || name === "aria-busy" || name.startsWith("data-own");

export function morph(old, next) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  // What has data-keep is left alone for as long as that has the same value.
  if (old.hasAttribute("data-keep") && old.dataset.keep === next.dataset.keep) return;
  if (old.isEqualNode(next)) return;
  for (const { name } of [...old.attributes]) {
    if (!owned(name) && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (!owned(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, next);
}

const keyOf = (node) => node.nodeName + "#" + (node.getAttribute?.("id") ?? "");

function morphChildren(old, next) {
  const unmatched = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...next.childNodes].map((node) => [unmatched.get(keyOf(node))?.shift(), node]);
  for (const nodes of unmatched.values()) nodes.forEach((node) => node.remove());
  let place = old.firstChild;
  for (const [was, node] of pairs) {
    // Moving an element costs it its focus and scroll, so the text before it gives way.
    while (was?.nodeType === Node.ELEMENT_NODE && place && place.nodeType !== Node.ELEMENT_NODE) {
      const text = place;
      place = place.nextSibling;
      text.remove();
    }
    if (was === place) place = place.nextSibling;
    else old.insertBefore(was ?? node, place);
    if (was) morph(was, node);
  }
}
