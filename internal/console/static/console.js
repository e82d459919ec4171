// Keeps the parts of a page that are marked data-live up to date, and makes one click do one thing.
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

async function refresh() {
  if (!document.hidden) {
    try {
      const response = await fetch(location.href);
      if (response.status === 401 || response.status === 404) return location.reload();
      const page = await pageOf(response);
      if (response.ok && performance.now() > stillUntil) update(page);
    } catch {
      // The bot may be restarting: try again.
    }
  }
  schedule();
}

function schedule() {
  setTimeout(refresh, document.querySelector("[data-running]") ? 1000 : 3000);
}

// act sends a row's form, and shows the answer in the room that the row's buttons had.
async function act(form, place) {
  const height = place.offsetHeight;
  for (const button of place.querySelectorAll("button")) button.disabled = true;
  const result = Object.assign(document.createElement("p"), { className: "notice result bad", role: "status", tabIndex: -1 });
  result.textContent = document.querySelector("main").dataset.noAnswer;
  try {
    const response = await fetch(form.action, { method: "POST" });
    if (response.status === 401) return location.reload();
    const page = await pageOf(response);
    result.textContent = page.getElementById("result").textContent;
    if (response.ok) result.classList.replace("bad", "good");
    const counter = document.querySelector("#to-waiting .counter");
    if (counter) counter.textContent = page.querySelector("#to-waiting .counter")?.textContent ?? "0";
  } catch {
    // The result already says that there was no answer.
  }
  result.style.minHeight = `${height}px`;
  place.replaceChildren(result);
  result.focus({ preventScroll: true });
}

// The second click of a double click may land on another page, on a button that was never seen.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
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
if (served.size > 0) schedule();
