// Keeps the parts of a page that are marked data-live or data-queue up to date, and makes one click do one thing.
// Every page works without this.
"use strict";

// served holds each part as the server last sent it, by id, since the reader's clicks change the part itself.
const served = new Map();
const parts = (page) => page.querySelectorAll("[data-live] > [id]");
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const disclosures = (part) => [...part.querySelectorAll("details")];

// After a press the page holds still for a while, so that no other button moves under the pointer.
const holdMillis = 1500;
let stillUntil = 0;

// replace keeps the focus, and what the reader has opened or closed.
function replace(old, fresh) {
  const [before, after] = [disclosures(old), disclosures(fresh)];
  const focused = document.activeElement;
  const summary = before.findIndex((details) => details.firstElementChild === focused);
  before.forEach((details, i) => after[i] && (after[i].open = details.open));
  old.replaceWith(fresh);
  if (!focused.isConnected) {
    (after[summary]?.firstElementChild ?? document.getElementById(focused.id))?.focus({ preventScroll: true });
  }
}

// update changes and adds parts. A turn that has moved to the next page stays.
function update(page) {
  for (const fresh of [...parts(page)].reverse()) {
    if (served.get(fresh.id) === fresh.outerHTML) continue;
    served.set(fresh.id, fresh.outerHTML);
    const old = document.getElementById(fresh.id);
    if (old) {
      replace(old, fresh);
    } else {
      document.getElementById("no-turns")?.remove();
      document.getElementById(fresh.parentElement.id).prepend(fresh);
    }
  }
}

// A click that comes within settleMillis of a new row was aimed at what stood there before.
const settleMillis = 700;
let clicksFrom = 0;

// updateQueues adds new rows at the end of their lists. A row that no longer waits stays in its place, and says so.
function updateQueues(page) {
  for (const queue of document.querySelectorAll("[data-queue]")) {
    for (const row of queue.querySelectorAll("article")) {
      const place = row.querySelector("[data-in-place]");
      if (!page.getElementById(row.id) && place.querySelector("button:enabled")) {
        showResult(place, document.querySelector("[data-settled]").dataset.settled, "");
      }
    }
    for (const row of page.querySelectorAll(`#${queue.id} article`)) {
      if (document.getElementById(row.id)) continue;
      queue.querySelector(":scope > p.card")?.remove();
      queue.append(row.cloneNode(true));
      clicksFrom = performance.now() + settleMillis;
    }
  }
}

function updateCounter(page) {
  const [link, fresh] = [document, page].map((each) => each.getElementById("to-waiting"));
  if (link && fresh && link.innerHTML !== fresh.innerHTML) link.replaceChildren(...fresh.childNodes);
}

// ask returns a page. If the bot gives none, it says so above this one, and returns nothing.
async function ask(address) {
  let page;
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(15000) });
    if (response.status === 401 || response.status === 404) return location.reload();
    if (response.ok) page = await pageOf(response);
  } catch {
    // The bot may be restarting, and the caller asks again.
  }
  const offline = document.getElementById("offline");
  if (offline.hidden !== Boolean(page)) Object.assign(offline, { hidden: Boolean(page), textContent: offline.dataset.text });
  return page;
}

async function refresh() {
  const page = !document.hidden && (await ask(location.href));
  if (page && performance.now() > stillUntil) {
    updateCounter(page);
    update(page);
    updateQueues(page);
  }
  schedule();
}

function schedule() {
  setTimeout(refresh, document.querySelector("[data-running]") ? 1000 : 3000);
}

// showResult puts a sentence in the room that a row's buttons had.
function showResult(place, text, tone) {
  const result = Object.assign(document.createElement("p"), { className: `notice result ${tone}`, role: "status", tabIndex: -1, textContent: text });
  result.style.minHeight = `${place.offsetHeight}px`;
  place.replaceChildren(result);
  return result;
}

// act sends a row's form, and shows the answer in the row.
async function act(form, place) {
  for (const button of place.querySelectorAll("button")) button.disabled = true;
  let [text, tone] = [document.querySelector("main").dataset.noAnswer, "bad"];
  try {
    const response = await fetch(form.action, { method: "POST" });
    if (response.status === 401) return location.reload();
    const page = await pageOf(response);
    [text, tone] = [page.getElementById("result").textContent, response.ok ? "good" : "bad"];
    updateCounter(page);
  } catch {
    // The text already says that there was no answer.
  }
  showResult(place, text, tone).focus({ preventScroll: true });
}

// The second click of a double click may land on another page, on a button that was never seen.
document.addEventListener("click", (event) => {
  const unaimed = event.detail > 1 || (event.detail === 1 && performance.now() < clicksFrom);
  if (unaimed && event.target.closest("form[method=post] button")) event.preventDefault();
});

// sending is set while a form loads the next page. A second press would cancel that, and lose its answer.
let sending = false;
addEventListener("pageshow", () => (sending = false));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const place = form.closest("[data-in-place]");
  if (place || sending) event.preventDefault();
  if (place) {
    stillUntil = performance.now() + holdMillis;
    act(form, place);
  } else if (!sending) {
    sending = true;
    setTimeout(() => (sending = false), 30000); // the reader may have stopped the loading
  }
});

for (const part of parts(document)) served.set(part.id, part.outerHTML);
if (served.size > 0 || document.querySelector("[data-queue]")) schedule();
