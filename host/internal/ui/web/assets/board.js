// The filter hides the tasks that lack any of its words.
function filter() {
  const words = document.getElementById("filter")?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  let found = 0;
  for (const group of document.querySelectorAll(".group")) {
    const name = group.querySelector("h2").textContent;
    let here = 0;
    for (const row of group.querySelectorAll("li")) {
      const text = () => [name, ...[...row.querySelectorAll(".what, .meta")].map((part) => part.textContent)].join(" ");
      const matches = words.every((word) => text().toLowerCase().includes(word));
      row.toggleAttribute("data-own-hidden", !matches);
      here += matches;
    }
    group.toggleAttribute("data-own-hidden", !here);
    if (words.length && here) group.open = true;
    found += here;
  }
  document.getElementById("no-match").hidden = found > 0 || !words.length;
}

document.addEventListener("input", ({ target }) => target.id === "filter" && filter());
document.addEventListener("mam:updated", filter);
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || target.id !== "filter") return;
  document.querySelector(".group li:not([data-own-hidden]) [data-item]")?.focus();
});
