// Keeps the parts of a page that are marked `data-live` up to date. News only says that something happened:
// the page is then fetched again, so there is one way in which it is drawn.

const PAUSE_MS = 500;
// On a page that follows every stream these move only the totals, which can wait.
const CHATTER = new Set(["MessageAdded", "ConversationStarted", "CliActed", "Charged"]);
const regions = () => [...document.querySelectorAll("[data-live]")];
const drawn = new Map(regions().map((region) => [region.id, region.innerHTML]));
const foldedByHand = new Map();
let underWay = null;
let isStale = false;
let isPressing = false;

/** Calls that come while one is under way are answered together by one more. */
export function refresh() {
  isStale = true;
  return (underWay ??= (async () => {
    while (isStale) {
      isStale = false;
      await redraw().catch(() => setTimeout(refresh, 3000));
      if (isStale) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    underWay = null;
  })());
}

async function redraw() {
  const response = await fetch(location.href);
  if (response.redirected || response.status === 403) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A button that is replaced between press and release gets no click.
  if (isPressing) return void (isStale = true);
  for (const region of regions()) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.innerHTML === drawn.get(region.id)) continue;
    drawn.set(region.id, fresh.innerHTML);
    keepingPlace(region, () => region.replaceChildren(...fresh.childNodes));
  }
}

/** What a person has typed, opened, scrolled to and focused survives the change. */
function keepingPlace(region, change) {
  const twin = (element) => document.getElementById(element.id);
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const typed = [...region.querySelectorAll("input[id], textarea[id], select[id]")].filter(isEdited);
  const scrolled = [...region.querySelectorAll("[data-scroll]")].map((box) => {
    const follows = box.dataset.scroll === "end" && box.scrollHeight - box.scrollTop - box.clientHeight < 30;
    return [box, box.scrollLeft, follows ? 1e9 : box.scrollTop];
  });
  change();
  for (const field of typed) if (twin(field)) twin(field).value = field.value;
  for (const details of region.querySelectorAll("details[id]")) {
    details.open = foldedByHand.get(details.id) ?? details.open;
  }
  for (const [box, left, top] of scrolled) twin(box)?.scrollTo(left, top);
  const refocused = focused && twin(focused);
  refocused?.focus({ preventScroll: true });
  if (refocused && focused.selectionStart) refocused.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

function isEdited(field) {
  if (!field.options) return field.value !== field.defaultValue;
  return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
}

export function follow() {
  const streams = document.body.dataset.streams.split(" ").filter(Boolean);
  const offline = document.getElementById("offline");
  let after = document.body.dataset.after;
  let source = null;
  const timers = {};

  function connect() {
    source?.close();
    // A browser allows a server only six connections, so a tab that is not seen gives up its own.
    if (document.hidden || !streams.length) return;
    const wanted = streams.filter((name) => name !== "*").map((name) => ["stream", name]);
    source = new EventSource(`/api/events?${new URLSearchParams([["after", after], ...wanted])}`);
    source.onopen = () => (offline.hidden = true);
    source.onmessage = ({ lastEventId, data }) => {
      after = lastEventId;
      const wait = wanted.length ? 150 : CHATTER.has(JSON.parse(data).kind) ? 15000 : 500;
      timers[wait] ??= setTimeout(() => {
        delete timers[wait];
        refresh();
      }, wait);
    };
    source.onerror = () => {
      offline.hidden = false;
      // The browser retries by itself, unless it was refused: by a proxy, or because the session has ended.
      if (source.readyState === EventSource.CLOSED) setTimeout(() => refresh().then(connect), 3000);
    };
  }

  for (const box of document.querySelectorAll("[data-scroll=end]")) box.scrollTop = box.scrollHeight;
  document.addEventListener("toggle", ({ target }) => foldedByHand.set(target.id, target.open), true);
  document.addEventListener("pointerdown", () => (isPressing = true));
  for (const name of ["pointerup", "pointercancel", "pointermove"]) {
    document.addEventListener(name, ({ buttons }) => (isPressing = buttons > 0));
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}
