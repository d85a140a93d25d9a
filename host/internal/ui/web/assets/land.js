// The first box stands for all the others, and the button says how many are chosen.
const boxes = () => [...document.querySelectorAll("input[name=task]")];

function tally() {
  const every = document.getElementById("every");
  if (!every) return;
  const chosen = boxes().filter((box) => box.checked).length;
  every.checked = chosen === boxes().length;
  every.indeterminate = chosen > 0 && !every.checked;
  every.form.querySelector(".primary").textContent = `Land ${chosen} ${chosen === 1 ? "task" : "tasks"}`;
}

function choose({ target }) {
  if (target.id === "every") boxes().forEach((box) => (box.checked = target.checked));
  tally();
}

// It comes before the draft is saved.
document.addEventListener("input", choose, { capture: true });
addEventListener("storage", tally);
tally();
