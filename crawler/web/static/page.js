// Every page works without this. It keeps the reader's place, takes a double click for one,
// refuses a file that is too large before it is sent, gives the review page its keys,
// and follows a crawl.
"use strict";

const DOUBLE_CLICK_MS = 600;
const address = () => location.pathname + location.search;
const recall = (name) => JSON.parse(sessionStorage.getItem(name) ?? "null");
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
const controls = () =>
  [...document.querySelectorAll("main :is(a, button, summary, select, textarea, input:not([type=hidden]))")];

// The place: how far the page is scrolled, and what has the focus.

const main = document.querySelector("main");
// The focus may have gone on to the menu or to Undo, but it returns to the content.
let lastFocused = document.body;
main.addEventListener("focusin", ({ target }) => (lastFocused = target));

function place(focused = lastFocused) {
  return {
    scroll: scrollY,
    id: focused.id,
    top: focused.getBoundingClientRect().top,
    index: controls().indexOf(focused),
    row: focused.closest("li[id], tr[id]")?.id,
  };
}

function returnTo({ scroll, id, top, index, row }) {
  const same = id && document.getElementById(id);
  // If the control is gone, its row gets the focus. The next row's button could be pressed by mistake.
  const instead = id && row ? document.getElementById(row) : controls()[index];
  (same || instead)?.focus({ preventScroll: true });
  scrollTo(0, scroll);
  if (same) scrollBy(0, same.getBoundingClientRect().top - top); // A liked result moves up.
}

// The next page returns to the place if its address has this beginning.
const keepPlace = (beginning, kept = place()) => remember("stay", { beginning, place: kept });
let placeOfLastChange = null;

function placeAfter(form, button) {
  if (form.closest(".notice")) return placeOfLastChange ?? place();
  // After "Add", the user goes on typing in the field beside it.
  return place((button?.matches(".row > input + button") && button.previousElementSibling) || lastFocused);
}

addEventListener("pagehide", () => remember(`place ${address()}`, place()));
addEventListener("submit", ({ target, submitter }) => {
  if (target.matches("[data-keeps-place]")) keepPlace(location.pathname);
  if (target.method !== "post") return;
  const isTyping = target.contains(lastFocused) && lastFocused.matches("input");
  keepPlace(`${target.elements.back.value.split("#")[0]}#`, isTyping ? place() : placeAfter(target, submitter));
});
addEventListener("click", ({ target }) => {
  if (target.closest("a[data-keeps-place]")) keepPlace(location.pathname);
  const up = target.closest("a.up");
  if (up) keepPlace(`${up.pathname}${up.search}#`, recall(`place ${up.pathname}${up.search}`));
});
addEventListener("pageshow", ({ persisted }) => {
  const stay = recall("stay");
  const way = performance.getEntriesByType("navigation")[0]?.type;
  sessionStorage.removeItem("stay");
  if (persisted) return location.reload();
  if (document.getElementById("problem")) return;
  if (way === "navigate" && document.querySelector(".match:target")) return goTo(document.querySelector(".match:target"));
  if (stay && `${address()}#`.startsWith(stay.beginning)) placeOfLastChange = stay.place;
  const kept = placeOfLastChange ?? (way !== "navigate" && recall(`place ${address()}`));
  if (kept) returnTo(kept);
});

// A double click. Its second half may land on the next page, where another button has moved in.

addEventListener("click", (event) => {
  if (!event.detail || event.target.closest("button")?.form?.method !== "post") return;
  const last = recall("click");
  const now = { at: Date.now(), x: event.screenX, y: event.screenY };
  const isNear = last && Math.hypot(now.x - last.x, now.y - last.y) < 8;
  if (isNear && now.at - last.at < DOUBLE_CLICK_MS) event.preventDefault();
  else remember("click", now);
});

for (const input of document.querySelectorAll("input[data-limit]")) {
  input.addEventListener("change", () => {
    const limit = Number(input.dataset.limit);
    const isLarge = input.files[0]?.size > limit;
    input.setCustomValidity(isLarge ? `This file is larger than the limit of ${limit / 1e6} MB.` : "");
    input.reportValidity();
  });
}

const notice = document.querySelector(".notice");
if (notice) {
  const [dismiss, key] = [notice.querySelector(".dismiss"), notice.querySelector("kbd")];
  const close = () => {
    if (notice.contains(document.activeElement)) lastFocused.focus({ preventScroll: true });
    notice.remove();
  };
  dismiss.hidden = false;
  dismiss.addEventListener("click", close);
  addEventListener("keydown", (event) => event.key === "Escape" && close());
  if (key) {
    // Undo is the last control of the page, so its key is shown. Chromium does not tell its name.
    key.textContent = key.parentElement.accessKeyLabel || (/Mac/.test(navigator.userAgent) ? "Ctrl+Option+Z" : "Alt+Z");
    key.hidden = false;
  }
}

// The review page. A key acts on the match that has the focus, and never while one is typing.

const matches = [...document.querySelectorAll(".match")];

function goTo(match) {
  match.focus({ preventScroll: true });
  match.scrollIntoView({ block: "nearest" });
}

function step(match, by) {
  const next = matches[match ? matches.indexOf(match) + by : 0];
  if (next) goTo(next);
  else document.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}]`)?.click();
}

function undoButton(match) {
  const [own, last] = [match?.querySelector("[data-key=u]"), document.querySelector(".notice [accesskey]")];
  // Until the reader moves on, it is the last decision that is taken back.
  return match?.matches(":target") ? (last ?? own) : (own ?? last);
}

function onReviewKey(event) {
  const { target } = event;
  const match = target.closest(".match");
  const key = event.key?.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, textarea, select")) return key === "escape" && match && goTo(match);
  if (key === "j" || key === "k") return step(match, key === "j" ? 1 : -1);
  if (event.repeat) return; // A key that is held down must not decide the next match too.
  if (key === "u") undoButton(match)?.click();
  if (key === "c" || key === "r") match?.querySelector(`[data-key=${key}]`)?.click();
  if (key === "p" && match) {
    event.preventDefault();
    match.querySelector(".pin").open = true;
    match.querySelector("[name=url]:not(button)").focus();
  }
}

const keys = document.querySelector(".keys");
if (keys) {
  document.body.classList.add("has-keys");
  addEventListener("keydown", onReviewKey);
  if (!location.hash) matches[0]?.focus({ preventScroll: true });
}

// Parts of the page that the server sends again.

async function pageAt(answer) {
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

function swapParts(fresh) {
  for (const part of document.querySelectorAll("[data-part]")) swap(part, fresh.getElementById(part.id));
}

// A live page names its state. Its parts are swapped until the state changes, and then it is reloaded.
async function follow(state) {
  const started = performance.now();
  const answer = document.hidden ? null : await fetch(location.origin + address()).catch(() => null);
  if (answer?.redirected) return location.replace(answer.url);
  if (answer?.ok) {
    const fresh = await pageAt(answer);
    if (fresh.querySelector("main").dataset.live !== state) return location.reload();
    swapParts(fresh);
  }
  // A slow page is asked for less often, which leaves the machine to the crawl.
  setTimeout(follow, Math.max(700, 5 * (performance.now() - started)), state);
}

function swap(part, fresh) {
  if (!fresh || part.innerHTML === fresh.innerHTML || part.matches(":active")) return;
  const focused = part.contains(document.activeElement) && place();
  part.replaceChildren(...fresh.childNodes);
  if (focused) controls()[focused.index]?.focus({ preventScroll: true });
}

if (main.dataset.live) setTimeout(follow, 500, main.dataset.live);

// A long comparison shows its first rows at once. Its counts take longer, and follow.
const rest = document.querySelector("a[data-completes]");
if (rest) fetch(rest.href).then(async (answer) => answer.ok && swapParts(await pageAt(answer)));
