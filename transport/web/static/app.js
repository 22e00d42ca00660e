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
  centre();
}

/** A graph or a narrow board opens on what matters most, and then stays where the person scrolls it. */
function centre() {
  const query = new URLSearchParams(location.search);
  const view = [location.pathname, ...["focus", "size", "q", "priority", "phase", "tag", "ready"].map((name) => query.get(name))].join();
  if (view === centred) return;
  centred = view;
  const choices = [".node.chosen", ".node:is(.in_progress, .ready)", ".column:has(li)"].map((kind) => document.querySelector(kind));
  const chosen = document.getElementById(location.hash.slice(1)) ?? choices.find(Boolean);
  // Only the frame scrolls: moving the page would take the search field out of view.
  const frame = chosen?.closest("#board, #graph");
  if (!chosen || !frame) return;
  const [inner, outer] = [chosen.getBoundingClientRect(), frame.getBoundingClientRect()];
  frame.scrollBy(inner.x - outer.x + (inner.width - outer.width) / 2, inner.y - outer.y + (inner.height - outer.height) / 2);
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
