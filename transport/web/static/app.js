// Starts the page's behaviour, and looks after the keyboard and its focus.

import { boardKey, enableDragging } from "./board.js";
import { unsaved } from "./forms.js";
import { follow, refreshing } from "./live.js";

let drawerID = "";
let openerID = ""; // gets the focus back when the drawer closes
let focusedID = ""; // gets the focus back when a morph moves it
let centred = "";

function settle() {
  enableDragging();
  if (!refreshing()) follow();

  const drawer = document.querySelector(".drawer");
  if ((drawer?.id ?? "") !== drawerID) {
    if (!drawerID) openerID = focusedID;
    drawerID = drawer?.id ?? "";
    const next = drawer ? (drawer.querySelector("input") ?? drawer) : document.getElementById(openerID);
    if (next instanceof HTMLElement) next.focus();
  } else if (document.activeElement === document.body) {
    document.getElementById(focusedID)?.focus({ preventScroll: true });
  }

  // A graph or a narrow board opens on what matters most, and then stays where the person scrolls it.
  const query = new URLSearchParams(location.search);
  const view = [location.pathname, query.get("focus"), query.get("size")].join();
  if (view !== centred) {
    const choices = [".node.chosen", ".node:is(.in_progress, .ready)", ".column:has(li)"].map((kind) => document.querySelector(kind));
    const chosen = document.getElementById(location.hash.slice(1)) ?? choices.find(Boolean);
    chosen?.scrollIntoView({ block: "center", inline: "center" });
  }
  centred = view;
}

document.addEventListener("focusin", () => (focusedID = document.activeElement?.id ?? ""));
document.addEventListener("pointerdown", () => (focusedID = ""));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target instanceof Element && target.id === "app") settle();
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  target.closest("#toast")?.replaceChildren();
  if (!target.closest(".menu summary")) document.querySelector(".menu[open]")?.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key === "Enter" && target instanceof HTMLTextAreaElement) target.form?.requestSubmit();
    return;
  }
  if (key !== "Escape" && target.matches("input, textarea, select")) return;
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLInputElement) control.focus();
  // One stray key must not throw away a half-written comment.
  else if (control instanceof HTMLElement && !unsaved(document)) control.click();
  else if (key === "Escape") target.blur();
  else if (!boardKey(key)) return;
  event.preventDefault();
});

settle();
