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

function place() {
  const focused = document.activeElement;
  return {
    scroll: scrollY,
    id: focused.id,
    top: focused.getBoundingClientRect().top,
    index: controls().indexOf(focused),
    row: focused.closest("li[id], tr[id]")?.id,
  };
}

function returnTo({ scroll, id, top, index, row }) {
  const same = index >= 0 && id && document.getElementById(id);
  // What has gone leaves the focus to its row, and not to the next row's button.
  const heir = id && row ? document.getElementById(row) : controls()[index];
  (same || heir)?.focus({ preventScroll: true });
  scrollTo(0, scroll);
  if (same) scrollBy(0, same.getBoundingClientRect().top - top); // A liked result moves up.
}

// The next page takes the place over if its address begins so.
const keepPlace = (beginning) => remember("stay", { beginning, place: place() });

addEventListener("pagehide", () => remember(`place ${address()}`, place()));
addEventListener("submit", ({ target }) => {
  if (target.matches("[data-keeps-place]")) keepPlace(location.pathname);
  else if (target.method === "post") keepPlace(`${target.elements.back.value.split("#")[0]}#`);
});
addEventListener("click", ({ target }) => target.closest("a[data-keeps-place]") && keepPlace(location.pathname));
addEventListener("pageshow", ({ persisted }) => {
  const stay = recall("stay");
  const way = performance.getEntriesByType("navigation")[0]?.type;
  sessionStorage.removeItem("stay");
  if (persisted) return location.reload();
  if (document.getElementById("problem")) return;
  if (way === "navigate" && document.querySelector(".match:target")) return goTo(document.querySelector(".match:target"));
  const stays = stay && `${address()}#`.startsWith(stay.beginning);
  const kept = stays ? stay.place : way !== "navigate" && recall(`place ${address()}`);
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
  const dismiss = notice.querySelector(".dismiss");
  dismiss.hidden = false;
  dismiss.addEventListener("click", () => notice.remove());
  addEventListener("keydown", ({ key }) => key === "Escape" && notice.remove());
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

// A live page names its state. While that holds its parts are swapped, and then it is reloaded.

async function follow(state) {
  const started = performance.now();
  const answer = document.hidden ? null : await fetch(location.origin + address()).catch(() => null);
  if (answer?.redirected) return location.replace(answer.url);
  if (answer?.ok) {
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (fresh.querySelector("main").dataset.live !== state) return location.reload();
    for (const part of document.querySelectorAll("[data-part]")) swap(part, fresh.getElementById(part.id));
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

const { live } = document.querySelector("main").dataset;
if (live) setTimeout(follow, 500, live);
