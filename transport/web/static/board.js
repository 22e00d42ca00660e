// Moves cards, by pointer and by keyboard. The server decides whether a move stands.

import { hold, refresh } from "./live.js";

const lists = () => [...document.querySelectorAll("#board .cards")];

/**
 * Asks the server to move a card, and reports whether it agreed.
 * @param {Element} card
 * @param {Element} list
 */
async function move(card, list) {
  let saved = false;
  const listening = new AbortController();
  card.addEventListener("saved", () => (saved = true), { signal: listening.signal });
  const values = { status: list.getAttribute("data-status") };
  // A failure to send has its own message.
  await htmx.ajax("post", card.getAttribute("data-move") ?? "", { source: card, target: "#toast", swap: "innerHTML", values }).catch(() => {});
  listening.abort();
  return saved;
}

/** Makes the columns that are new to the page take drags. */
export function enableDragging() {
  for (const list of document.querySelectorAll("#board[data-movable] .cards")) {
    if (Sortable.get(list)) continue;
    let release = () => {};
    Sortable.create(list, {
      group: "board",
      sort: false,
      forceFallback: true,
      fallbackOnBody: true,
      fallbackTolerance: 4,
      delay: 250,
      delayOnTouchOnly: true,
      ghostClass: "landing",
      fallbackClass: "lifted",
      onChoose: () => (release = hold()),
      // Sortable ends a drag just after this, and the move then holds the page itself.
      onUnchoose: () => setTimeout(release),
      async onEnd({ item, from, to, oldIndex }) {
        if (from === to) return;
        const moved = hold();
        if (!(await move(item, to))) from.insertBefore(item, from.children[oldIndex] ?? null);
        moved();
        refresh();
      },
    });
  }
}

/** @type {Record<string, [number, number] | undefined>} */
const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Acts on a key if the board has a use for it: arrows choose a card, and a digit moves it to that column.
 * @param {string} key
 * @returns {boolean} whether it had
 */
export function boardKey(key) {
  const card = document.activeElement?.closest("#board li");
  const step = steps[key];
  if (!card?.parentElement) {
    const first = step && document.activeElement === document.body ? document.querySelector("#board li") : null;
    first?.querySelector("a")?.focus();
    return Boolean(first);
  }
  if (step) {
    const filled = lists().filter((list) => list.children.length > 0);
    const cards = filled[filled.indexOf(card.parentElement) + step[0]]?.children;
    const row = [...card.parentElement.children].indexOf(card) + step[1];
    cards?.[Math.min(row, cards.length - 1)]?.querySelector("a")?.focus();
    return true;
  }
  const list = lists()[Number(key) - 1];
  if (!list || list === card.parentElement || !card.closest("[data-movable]")) return false;
  move(card, list);
  return true;
}
