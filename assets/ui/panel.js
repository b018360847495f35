// Runs once for each of our HTML panels. Gradio supplies `element`, `trigger` and `watch`.
let pressed = null;

element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const form = button.closest("form");
  pressed = { action: button.dataset.action, value: button.dataset.value ?? "" };
  trigger("click", { ...pressed, form: form ? Object.fromEntries(new FormData(form)) : {} });
});

// Changing a sentence's tick or symptom is a correction, without a further click.
element.addEventListener("change", (event) => {
  if (event.target.closest("[data-corrects]")) element.querySelector('[name="label"][value="positive"]').checked = true;
});

// Shortcuts work only while the focus is in the form, and not while typing.
element.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea, select")) return;
  const buttons = event.target.closest("[data-keys]")?.querySelectorAll("[data-key]") ?? [];
  [...buttons].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

// Gradio patches the old elements in place, so a form would keep what was entered for the previous item.
watch("value", () => {
  element.querySelector("form")?.reset();
  element.querySelector("[data-focus]")?.focus();
  if (pressed) {
    element.querySelector("[data-reveal]")?.scrollIntoView({ block: "nearest" });
    if (pressed.action === "page") element.scrollIntoView({ block: "start" });
    if (pressed.action === "open") element.querySelector('[aria-expanded="true"]')?.scrollIntoView({ block: "nearest" });
  } else {
    for (const wide of element.querySelectorAll(".se-from-end")) wide.scrollLeft = wide.scrollWidth;
  }
  pressed = null;
});
