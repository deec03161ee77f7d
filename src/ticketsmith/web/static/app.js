// Forms and buttons name an API route in `data-api`, and this sends them. Pages are rendered by the server.
//   data-body     JSON for a button to send
//   data-confirm  a question to ask first
//   data-go       where to go afterwards; {name} is filled from the answer, as in data-done
//   data-done     words to show afterwards
//   data-reveal   the field of the answer to show once

import { follow, refresh } from "./live.js";

const toast = document.getElementById("toast");
let toastTimer;

function say(words, isError) {
  toast.textContent = words;
  toast.className = isError ? "bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), isError ? 12000 : 4000);
}

function bodyOf(form) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || ("omitBlank" in field.dataset && !field.value.trim())) continue;
    const [name, inner] = field.name.split("/");
    const value = "lines" in field.dataset ? field.value.split("\n") : field.value;
    body[name] = inner ? { ...body[name], [inner]: value } : value;
  }
  return JSON.stringify(body);
}

async function call(route, body) {
  const [method, path] = route.split(" ");
  const headers = { "X-CSRF-Token": document.body.dataset.csrf, "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `The server answered ${response.status}.`);
  return answer;
}

async function send(source, body) {
  const { api, confirm: question, go, done, reveal } = source.dataset;
  if (source.ariaBusy === "true" || (question && !confirm(question))) return;
  const complaint = source.querySelector(".error[role=alert]");
  source.ariaBusy = "true";
  try {
    const answer = await call(api, body);
    const filled = (text) => text.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name]));
    if (go) return location.assign(filled(go));
    if (complaint) complaint.textContent = "";
    source.closest("dialog")?.close();
    if (reveal) showOnce(answer[reveal]);
    // The form may have been redrawn meanwhile, with what was typed carried over.
    for (const field of source.elements ?? []) document.getElementById(field.id)?.form.reset();
    source.reset?.();
    source.closest(".editor")?.removeAttribute("open");
    await refresh();
    if (done) say(filled(done));
  } catch (error) {
    if (complaint) complaint.textContent = error.message;
    else say(error.message, true);
  } finally {
    source.ariaBusy = null;
  }
}

function showOnce(secret) {
  const dialog = document.getElementById("secret");
  dialog.querySelector("output").textContent = secret;
  dialog.onclose = () => (dialog.querySelector("output").textContent = "");
  dialog.showModal();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  document.cookie = `theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

function applyFilter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-api], [data-filter]")) return;
  event.preventDefault();
  if (form.dataset.api) send(form, bodyOf(form));
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target === toast) toast.textContent = "";
  else if (button?.dataset.api) send(button, button.dataset.body);
  else if (button?.dataset.open) document.getElementById(button.dataset.open).showModal();
  else if (button?.matches("[data-close]")) button.closest("dialog").close();
  else if (button?.id === "theme") switchTheme();
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-filter]")) applyFilter(target.form);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const search = document.querySelector("[type=search]");
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit();
  } else if (key === "/" && search && !target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

follow();
