// Keeps the page current, searches as you type, and runs selections and dialogs.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const on = (type, selector, act) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  });

const ask = (address, headers, options) =>
  fetch(address, { ...options, headers: { ...headers, "X-Token": localStorage.token } }).catch(() => null);

// Make `node` like `model` in place, so that focus, ticks, typed text and what is unfolded all stay.
function morph(node, model) {
  if (node.isEqualNode(model) || node.id === "ticked") return;
  if (!node.attributes) return void (node.nodeValue = model.nodeValue);
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    if (name === "open") continue;
    if (!model.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== model.getAttribute(name)) node.setAttribute(name, model.getAttribute(name));
  }
  const byId = new Map([...node.children].map((child) => [child.id, child]));
  let next = node.firstChild;
  const drop = () => ([next] = [next.nextSibling, next.remove()]);
  for (const wanted of [...model.childNodes]) {
    const twin = wanted.id ? byId.get(wanted.id) : !next?.id && next?.nodeName === wanted.nodeName && next;
    byId.delete(wanted.id);
    while (twin?.parentNode === node && next && next !== twin) drop();
    if (twin && twin === next) next = next.nextSibling;
    else node.insertBefore(twin || wanted, next);
    if (twin) morph(twin, wanted);
  }
  while (next) drop();
}

const NO_ANSWER = "oak ui isn't answering. If it has stopped, start it again and open the new link.";
let timer, shown = null, latest = 0, leaving = false;

function show(status, html) {
  if (html === shown) return;
  shown = html;
  const model = new DOMParser().parseFromString(html ?? "", "text/html");
  // A refused query must not take the search box away.
  const trouble = !model.querySelector("#main") ? NO_ANSWER
    : status === 400 && one("#filters") ? model.querySelector(".empty p").textContent : "";
  Object.assign(one("#trouble"), { textContent: trouble, hidden: !trouble });
  if (trouble) return;
  const focused = document.activeElement; // a row that moves loses the focus
  for (const part of ["#main", "#side"]) morph(one(part), model.querySelector(part));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  countTicks();
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest, began = performance.now();
  const paused = () => leaving || one("dialog[open]") || turn !== latest;
  if (!document.hidden && !paused()) {
    const reply = await ask(location.href, { "X-Refresh": "1" });
    const html = await reply?.text().catch(() => "");
    if (!paused()) show(reply?.status, html);
  }
  // A page that is slow to make is asked for less often.
  if (turn === latest) timer = setTimeout(refresh, Math.min(10000, 1000 + 10 * (performance.now() - began)));
}

function soon(milliseconds) {
  clearTimeout(timer);
  latest++;
  timer = setTimeout(refresh, milliseconds);
}

if (!("still" in document.body.dataset)) {
  soon(1000);
  document.addEventListener("visibilitychange", () => soon(0));
}

on("input", "#filters", (form) => {
  const values = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", values.size ? `?${values}` : location.pathname);
  soon(120);
});

function countTicks() {
  const count = all(".tick:checked").length, every = one("#tick-all");
  if (!every) return;
  every.checked = count === all(".tick").length;
  every.indeterminate = count > 0 && !every.checked;
  one("#ticked").textContent = count ? `${count} selected` : "";
}

on("change", "#tick-all", (box) => all(".tick").forEach((tick) => (tick.checked = box.checked)));
on("change", "#tick-all, .tick", countTicks);
on("formdata", "[data-ticked]", (_, event) => all(".tick:checked").forEach((tick) => event.formData.append("id", tick.value)));

on("click", "[data-ask]", (button) => button.nextElementSibling.showModal());
on("click", "[data-cancel]", (button) => button.closest("dialog").close());
on("click", "#refused", (notice) => (notice.hidden = true));
on("click", "[data-close]", (button) => button.parentElement.remove());

// Forms are posted from here, so that a refusal or a stopped server loses nothing that was typed.
on("submit", "[method=post]", async (form, event) => {
  event.preventDefault();
  if (leaving) return; // a double click must not make two commits
  leaving = true;
  form.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form)), isEditor = form.matches(".editor");
  const reply = await ask(form.getAttribute("action"), { "X-Script": "1" }, { method: "POST", body });
  if (reply?.status === 204) {
    const pressed = form.closest("dialog")?.previousElementSibling ?? form.querySelector("button");
    sessionStorage.place = JSON.stringify([location.href, scrollY, buttons().indexOf(pressed)]);
    sessionStorage.removeItem(draftKey);
    // Back must not lead to a saved form, where Save would make a second memory.
    return location[isEditor ? "replace" : "assign"](reply.headers.get("Location"));
  }
  const text = await reply?.text().catch(() => "");
  leaving = false;
  form.ariaBusy = null;
  if (reply?.headers.get("Content-Type")?.startsWith("text/html")) {
    shown = null;
    show(reply.status, text); // the editor again, with the reason
    return one("#main [role=alert]").scrollIntoView();
  }
  const alert = form.querySelector("dialog [role=alert]") ?? one("#refused");
  Object.assign(alert, { textContent: reply && reply.status !== 401 ? text : `Nothing was saved. ${NO_ANSWER}`, hidden: false });
});

const buttons = () => all("main button:not(dialog *)");
const listKey = (path) => `list ${path}`;
const draftKey = `draft ${location.pathname}`;

addEventListener("pageshow", () => {
  const [address, top, pressed] = JSON.parse(sessionStorage.place ?? "[]");
  if (address === location.href) {
    scrollTo(0, top);
    const button = buttons()[Math.min(pressed, buttons().length - 1)];
    (button?.checkVisibility() ? button : one("#main")).focus({ preventScroll: true });
  }
  delete sessionStorage.place;
  leaving = false;
  for (const [name, value] of new URLSearchParams(sessionStorage[draftKey])) {
    const field = one(".editor")?.elements[name];
    if (field) field.value = value;
  }
  countTicks();
});

// The link back to a list returns to its filters and page.
addEventListener("pagehide", () => (sessionStorage[listKey(location.pathname)] = location.search));
on("click", ".back", (link) => (link.search = sessionStorage[listKey(link.pathname)] ?? ""));

// The tab keeps a draft, which comes back after a reload or a restart of the server.
on("input", ".editor", (form) => {
  sessionStorage[draftKey] = new URLSearchParams(new FormData(form));
  onbeforeunload = (event) => void (leaving || event.preventDefault());
});
on("click", "[data-discard]", () => sessionStorage.removeItem(draftKey));

on("click", "#theme", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `oak-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

for (const type of ["pointerover", "focusin"]) {
  on(type, ".graph", (_, event) => {
    const id = event.target.closest("[data-entity]")?.dataset.entity;
    for (const line of all(".line")) line.classList.toggle("lit", [line.dataset.from, line.dataset.to].includes(id));
  });
}

on("keydown", "html", (_, event) => {
  const { key, target } = event, chord = event.ctrlKey || event.metaKey;
  if (key === "Enter" && chord) return target.form?.requestSubmit();
  if (chord || event.altKey || target.matches("input:not([type=checkbox]), textarea, select") || one("dialog[open]")) return;
  const rows = all(".rows > li"), row = target.closest(".rows > li");
  if (key === "/") one("[type=search]")?.focus();
  else if (key === "j" || key === "k") rows[rows.indexOf(row) + (key === "j" ? 1 : -1)]?.querySelector("a, button")?.focus();
  else if (key === "x") row?.querySelector(".tick")?.click();
  else return;
  event.preventDefault();
});
