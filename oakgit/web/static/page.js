// Keeps the page current, searches as you type, and runs selections and dialogs.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const on = (type, selector, act) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  });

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
    while (twin?.parentNode === node && next && next !== twin) drop();
    if (twin && twin === next) next = next.nextSibling;
    else node.insertBefore(twin || wanted, next);
    if (twin) morph(twin, wanted);
  }
  while (next) drop();
}

let timer, shown = null, latest = 0, leaving = false;

function show(status, html) {
  if (html === shown) return;
  shown = html;
  const model = new DOMParser().parseFromString(html ?? "", "text/html");
  // A refused query must not take the search box away.
  const trouble = !model.querySelector("#main") ? "oak ui isn't answering. If it has stopped, start it again and open the new link."
    : status === 400 && one("#filters") ? model.querySelector(".empty p").textContent : "";
  Object.assign(one("#trouble"), { textContent: trouble, hidden: !trouble });
  if (trouble) return;
  for (const part of ["#main", "#side"]) morph(one(part), model.querySelector(part));
  countTicks();
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest, began = performance.now();
  const paused = () => leaving || one("dialog[open]") || turn !== latest;
  if (!document.hidden && !paused()) {
    const reply = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(() => null);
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
on("click", "[data-close]", (button) => button.parentElement.remove());

on("submit", "[method=post]", (form, event) => {
  if (leaving) return event.preventDefault(); // a double click must not make two commits
  leaving = true;
  form.ariaBusy = "true";
  sessionStorage.place = JSON.stringify([location.href, scrollY]);
});

addEventListener("pageshow", () => {
  const [address, top] = JSON.parse(sessionStorage.place ?? "[]");
  if (address === location.href) scrollTo(0, top);
  delete sessionStorage.place;
  leaving = false;
  countTicks();
  one(".side [aria-current]")?.parentElement.scrollTo(one(".side [aria-current]").offsetLeft - 120, 0);
});

on("input", ".editor", () => (onbeforeunload = (event) => void (leaving || event.preventDefault())));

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
