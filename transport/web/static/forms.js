// Keeps what a person has typed safe from refreshes, and sends only what they changed.

import { refresh, refreshing } from "./live.js";

/**
 * Reports whether a field differs from what the server sent.
 * @param {Element} field
 */
function changed(field) {
  if (field instanceof HTMLSelectElement) return !field.selectedOptions[0]?.defaultSelected;
  if (field instanceof HTMLInputElement && field.type === "checkbox") return field.checked !== field.defaultChecked;
  return (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value !== field.defaultValue;
}

/**
 * Reports whether leaving would lose something typed inside an element.
 * @param {ParentNode} within
 */
export const unsaved = (within) => [...within.querySelectorAll("form[method=post] [name]")].some(changed);

/** @param {Node} node */
function inUse(node) {
  if (node instanceof HTMLOutputElement) return true;
  if (!(node instanceof HTMLFormElement)) return false;
  if (node.contains(document.activeElement)) return true;
  // A search form shows the URL, so it gives way when the person goes elsewhere.
  return (node.method === "post" || refreshing()) && [...node.elements].some(changed);
}

Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !inUse(node);
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name) => name !== "open";

document.addEventListener("htmx:configRequest", ({ detail: { elt, verb, formData, triggeringEvent } }) => {
  if (!(elt instanceof HTMLFormElement)) return;
  // htmx overlooks a button that stands outside its form.
  const button = triggeringEvent instanceof SubmitEvent ? triggeringEvent.submitter : null;
  if (button instanceof HTMLButtonElement && button.name) formData.set(button.name, button.value);
  for (const field of elt.querySelectorAll("[name]")) {
    const name = field.getAttribute("name") ?? "";
    if (verb === "get" ? !formData.get(name) : "changesOnly" in elt.dataset && !changed(field)) formData.delete(name);
  }
});

// A refusal or a preview is about what the form held then.
document.addEventListener("input", ({ target }) => {
  if (target instanceof Element) target.closest("form")?.querySelector("output")?.replaceChildren();
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target instanceof HTMLOutputElement) target.scrollIntoView({ block: "nearest" });
});

document.addEventListener("saved", ({ target, detail }) => {
  const form = target instanceof HTMLFormElement ? target : undefined;
  const next = detail.next || form?.dataset.next;
  form?.reset();
  form?.querySelector("output")?.replaceChildren();
  if (next) htmx.ajax("get", next, { source: document.body, push: "true" });
  else refresh();
});

document.addEventListener("htmx:sendError", () => {
  const message = Object.assign(document.createElement("p"), {
    className: "refusal",
    textContent: "The server did not answer. Check that it is running, then try again.",
  });
  document.getElementById("toast")?.replaceChildren(message);
});

document.addEventListener("signedout", () => {
  if (!unsaved(document)) location.reload();
});
