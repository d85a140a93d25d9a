// A form that posts is sent from here, so that the page stays as it is if the action fails.
import "./drafts.js";
import { refresh } from "./live.js";
import { toast } from "./toast.js";

function confirmed(question) {
  const dialog = document.getElementById("confirm");
  document.getElementById("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  // The news of its last closing may come only now.
  return new Promise((resolve) => (dialog.onclose = () => dialog.open || resolve(dialog.returnValue === "yes")));
}

async function post(url, body) {
  const response = await fetch(url, { method: "POST", body }).catch(() => null);
  if (!response) return { failed: true, said: "`mam web` did not answer. What you wrote is still here." };
  const isOurs = response.headers.get("Content-Type") === "application/json";
  return { failed: !response.ok, ...(isOurs ? await response.json() : { said: await response.text() }) };
}

// By the second click of two, another form may be there.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post" || event.defaultPrevented) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, submitter));
  if (submitter?.dataset.confirm && !(await confirmed(submitter.dataset.confirm))) return;
  form.ariaBusy = "true";
  const result = await post(url, body);
  if (!result.failed) {
    form.reset();
    form.dispatchEvent(new CustomEvent("mam:done", { bubbles: true, detail: result }));
  }
  if (result.go) {
    sessionStorage.setItem("mam:said", result.said);
    location.assign(document.documentElement.dataset.root + result.go);
    return;
  }
  toast(result.said, result.failed);
  refresh();
  // The second click of two must not hit the button that has taken the place of this one.
  setTimeout(() => (form.ariaBusy = null), 400);
});

toast(sessionStorage.getItem("mam:said"));
sessionStorage.removeItem("mam:said");
