// Keeps the page current: fetches it again when the server says so, and morphs it in place.

/** @type {EventSource | undefined} */
let stream;
let streamProject = "";
let timer = 0;
let holds = 0; // drags and requests under way
let era = 0; // counts holds, so that a page fetched before one is never shown after it
let wanted = false;
let fetching = false;
let swapping = false;

/** Reports whether the morph under way is a refresh, not a step that the person took. */
export const refreshing = () => swapping;

/**
 * Keeps refreshes off the page until the returned function is called.
 * @returns {() => void}
 */
export function hold() {
  holds++;
  era++;
  return () => {
    holds--;
    if (wanted) refresh();
  };
}

/** Fetches the page again as soon as nothing holds it, one fetch at a time. */
export async function refresh() {
  wanted = true;
  if (fetching || holds > 0 || document.hidden) return;
  wanted = false;
  fetching = true;
  const began = era;
  try {
    const response = await fetch(location.href, { headers: { "HX-Request": "true" } });
    const html = await response.text();
    if (began !== era) wanted = true;
    else if (response.status === 401) document.dispatchEvent(new Event("signedout"));
    else if (response.status < 500 && isPage(html)) show(html);
  } catch {
    document.documentElement.dataset.link = "offline";
  }
  fetching = false;
  if (wanted) refresh();
  else follow();
}

/**
 * Tells one of our pages from the sign-in form, or from a proxy's error.
 * @param {string} html
 */
const isPage = (html) => html.includes('<div id="app"');

/** @param {string} html */
function show(html) {
  swapping = true;
  try {
    htmx.swap("#app", html, { swapStyle: "morph" }, { contextElement: document.body });
  } finally {
    swapping = false;
  }
}

/**
 * Listens for the changes that this page cares about. A hidden tab drops its stream,
 * since a browser opens only six connections to a host.
 */
export function follow() {
  const { project = "", refresh: delay = "5000" } = document.getElementById("app")?.dataset ?? {};
  clearTimeout(timer);
  if (document.hidden || project !== streamProject || stream?.readyState === EventSource.CLOSED) {
    stream?.close();
    stream = undefined;
  }
  if (document.hidden) return;
  timer = setTimeout(refresh, Math.max(Number(delay), 250));
  if (stream) return;
  streamProject = project;
  stream = new EventSource(`/events?${new URLSearchParams({ project })}`);
  stream.onmessage = () => {
    document.documentElement.dataset.link = "online";
    refresh();
  };
  stream.onerror = () => {
    document.documentElement.dataset.link = "offline";
    // A refresh finds out whether the key was revoked, and reopens a stream that was refused.
    clearTimeout(timer);
    timer = setTimeout(refresh, 500);
  };
}

document.addEventListener("visibilitychange", follow);
document.addEventListener("htmx:beforeSend", (event) => event.detail.xhr.addEventListener("loadend", hold()));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "app" || isPage(detail.xhr.responseText)) return;
  detail.shouldSwap = false;
  location.assign(detail.xhr.responseURL);
});
