// The chat page: sends its forms without leaving it, and keeps the messages and the open tools up to date.
// It uses pageOf and ask from console.js. Without it the page works too, by reloading.
"use strict";

const [scroller, composer, tools, problem, chosen] = ["scroller", "composer", "tools", "problem", "chosen"].map((id) => document.getElementById(id));
const conversation = document.getElementById("conversation");
const [busyMillis, idleMillis] = [200, 1500];

// The messages follow the newest one, unless the reader has scrolled away from it.
let following = true;
const follow = () => following && (scroller.scrollTop = scroller.scrollHeight);
let scrolledTo = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  following = atEnd || (following && scroller.scrollTop >= scrolledTo);
  scrolledTo = scroller.scrollTop;
});
for (const element of [conversation, scroller]) new ResizeObserver(follow).observe(element);

// showMessages leaves alone each message that has not changed, with its selection and focus. It reports whether any has.
function showMessages(fresh) {
  const wanted = [...fresh.children].map((child) => {
    const old = document.getElementById(child.id);
    return old?.dataset.version === child.dataset.version ? old : child;
  });
  const gone = [...conversation.children].filter((child) => !wanted.includes(child));
  const changed = gone.length > 0 || wanted.length !== conversation.children.length;
  for (const child of gone) child.remove();
  wanted.forEach((child, i) => conversation.children[i] === child || conversation.insertBefore(child, conversation.children[i] ?? null));
  conversation.toggleAttribute("data-working", fresh.hasAttribute("data-working"));
  document.getElementById("stop-button").hidden = !fresh.hasAttribute("data-stoppable");
  return changed;
}

// refreshTools marks the tools that have opened since the person last wrote. It may be slow, so nothing waits for it.
let [toolsShown, toolsAsked, toolsStale] = ["", false, false];
const toolNames = () => new Set([...tools.querySelectorAll("[data-tool]")].map((chip) => chip.dataset.tool));
let toolsBefore = toolNames();
async function refreshTools() {
  toolsStale = true;
  if (toolsAsked) return;
  toolsAsked = true;
  while (toolsStale) {
    toolsStale = false;
    const panel = (await ask(tools.dataset.from))?.getElementById("panel");
    if (!panel || panel.outerHTML === toolsShown) continue;
    toolsShown = panel.outerHTML;
    for (const chip of panel.querySelectorAll("[data-tool]")) chip.classList.toggle("new", !toolsBefore.has(chip.dataset.tool));
    tools.replaceChildren(panel);
  }
  toolsAsked = false;
}

// wake ends the pause between two rounds, or skips the next one.
let [wake, woken] = [() => {}, false];
function refreshNow() {
  woken = true;
  wake();
}
document.addEventListener("visibilitychange", refreshNow);

async function keepUpToDate() {
  for (let round = 1; ; round++) {
    woken = false;
    if (!document.hidden) {
      const address = new URL(scroller.dataset.from, location.href);
      address.searchParams.set("have", [...conversation.querySelectorAll(".message")].map((message) => message.dataset.version));
      const fresh = (await ask(address))?.getElementById("conversation");
      if (fresh && (showMessages(fresh) || round % 3 === 0)) refreshTools();
    }
    if (!woken) await new Promise((done) => setTimeout((wake = done), conversation.hasAttribute("data-working") ? busyMillis : idleMillis));
  }
}

function complain(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

// post reports whether the bot took a form. It answers that with a redirect, which is not followed.
async function post(form, body, noAnswer) {
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body, redirect: "manual" });
    if (response.status === 401) return complain((await pageOf(response)).querySelector("h1").textContent);
    const taken = response.type === "opaqueredirect";
    complain(taken ? "" : (await pageOf(response)).getElementById("result").textContent);
    return taken;
  } catch {
    complain(noAnswer);
  } finally {
    refreshNow();
  }
}

let files = [];
function choose(next) {
  files = next;
  chosen.replaceChildren(...files.map((file) => {
    const chip = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: `${file.name} ×`, title: composer.dataset.remove });
    chip.onclick = () => choose(files.filter((other) => other !== file));
    return chip;
  }));
  renewID();
}

// A message keeps its id until it is changed, so that sending it again after a lost answer does not repeat it.
function renewID() {
  composer.elements.namedItem("id").value = crypto.getRandomValues(new Uint32Array(4)).join("-");
}

async function send() {
  const { text, send: button } = composer.elements;
  const { maxFiles, maxFileBytes, maxBytes, limits, notSent } = composer.dataset;
  if (button.disabled || (!text.value.trim() && files.length === 0)) return;
  if (files.length > maxFiles || files.some((file) => file.size > maxFileBytes) || files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    return complain(limits);
  }
  const [body, sentText, sentFiles] = [new FormData(composer), text.value, files];
  for (const file of files) body.append("file", file);
  [button.disabled, following, toolsBefore] = [true, true, toolNames()];
  if (await post(composer, body, notSent)) {
    if (text.value.startsWith(sentText)) text.value = text.value.slice(sentText.length).trimStart();
    choose(files.filter((file) => !sentFiles.includes(file)));
  }
  button.disabled = false;
  text.focus();
}

async function press(form, button) {
  const row = [button, ...(form.closest(".actions")?.querySelectorAll("button") ?? [])];
  for (const each of row) each.disabled = true;
  await post(form, null, document.querySelector("main").dataset.noAnswer);
  setTimeout(() => row.forEach((each) => (each.disabled = false)), idleMillis); // by then a reply has replaced them, if one will
}

if (composer) {
  const { text, file: picker } = composer.elements;
  document.querySelector(".room").addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (event.target === composer) send();
    else press(event.target, event.submitter);
  });
  text.addEventListener("input", renewID);
  text.addEventListener("keydown", (event) => {
    // Enter also ends the composing of Chinese text, which Safari reports only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    send();
  });
  picker.addEventListener("change", () => {
    choose([...files, ...picker.files]);
    picker.value = "";
  });
  text.addEventListener("paste", ({ clipboardData: pasted }) => pasted.getData("text/plain") || choose([...files, ...pasted.files]));
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    choose([...files, ...event.dataTransfer.files]);
  });
  conversation.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-suggestion]")) return;
    text.value = target.textContent;
    renewID();
    text.focus();
  });
  keepUpToDate();
}
