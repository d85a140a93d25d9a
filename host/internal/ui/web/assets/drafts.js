// Drafts are what has been typed and not sent. The browser keeps them, so they outlast a refresh and the server.
const prefix = `mam:${document.documentElement.dataset.workspace}:`;

// A browser may refuse its storage, or have none left. A draft then lasts as long as its page.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const drafts = {
  get: (key) => stored((storage) => JSON.parse(storage.getItem(prefix + key))),
  set: (key, value) => stored((storage) => storage.setItem(prefix + key, JSON.stringify(value))),
  remove: (key) => stored((storage) => storage.removeItem(prefix + key)),
};

// A form with data-draft="KEY" is kept field by field.
const fields = (form) => [...form.querySelectorAll(":is(input:not([type=hidden]), textarea, select)[name]")];
const ticks = (field) => field.type === "checkbox" || field.type === "radio";
const nameOf = (field) => (ticks(field) ? `${field.name}=${field.value}` : field.name);
const property = (field) => (ticks(field) ? "checked" : "value");

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.dataset.draft) return;
  drafts.set(form.dataset.draft, Object.fromEntries(fields(form).map((f) => [nameOf(f), f[property(f)]])));
});

let restored = new WeakSet();

function restore() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    const draft = drafts.get(form.dataset.draft) ?? {};
    for (const field of fields(form)) {
      const kept = draft[nameOf(field)] ?? field[property(field)];
      if (!restored.has(field) && field[property(field)] !== kept) field[property(field)] = kept;
      restored.add(field);
    }
  }
}

restore();
// Another tab has written.
addEventListener("storage", () => {
  restored = new WeakSet();
  restore();
});
document.addEventListener("mam:updated", restore);
document.addEventListener("mam:done", ({ target: form }) => form.dataset.draft && drafts.remove(form.dataset.draft));
