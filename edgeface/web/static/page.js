// Every form works without this script. With it, a form is sent once, shows that it is busy, and
// stays as it was typed until the door has accepted it.

const IDLE_MS = 2000;
const BUSY_MS = 600;
const NOTICE_MS = 6000;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const dialog = document.querySelector("dialog");
const tabs = new BroadcastChannel("logout");
let sending = false;
let turn = 0; // an answer that was asked for before a form was sent is out of date
let asker = null; // the form that the open question is about

// Parts marked data-live follow the server, unless something was typed into them.
const shown = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
const followed = document.querySelector("[data-live]:not(#undo)") ? location.href : "messages";

function update(fresh) {
  for (const [id, html] of shown) {
    const [part, next] = [byId(id), fresh.getElementById(id)];
    if (!next || next.innerHTML === html || part.querySelector(".edited")) continue;
    const focused = part.contains(document.activeElement) && document.activeElement;
    shown.set(id, next.innerHTML);
    const loaded = new Map(all("img", part).map((each) => [each.outerHTML, each]));
    for (const each of all("img", next)) each.replaceWith(loaded.get(each.outerHTML) ?? each);
    part.replaceChildren(...next.childNodes);
    if (focused) all("a, button, summary", part).find((each) => each.isEqualNode(focused))?.focus({ preventScroll: true });
  }
}

function startOver() {
  sending = true;
  document.body.replaceChildren();
  location.reload();
}

async function refresh() {
  const asked = turn;
  const response = await fetch(followed, { headers: { "X-Refresh": document.body.dataset.once } }).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (sending || asked !== turn) return false;
  if (response?.redirected) return startOver(); // logged out, or what was shown has gone
  // A proxy or Home Assistant may refuse in the door's place. A 404 is the door's own word.
  byId("offline").hidden = Boolean(html) && (response.ok || response.status === 404);
  if (!html) return false;
  document.body.hidden = false;
  const fresh = parse(html);
  update(fresh);
  return Boolean(fresh.getElementById("busy"));
}

async function follow() {
  const isBusy = !document.hidden && !sending && (await refresh());
  setTimeout(follow, isBusy ? BUSY_MS : IDLE_MS);
}
setTimeout(follow, BUSY_MS);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

// Neither another tab nor the Back button shows anything after a logout.
tabs.onmessage = startOver;
addEventListener("pagehide", () => (document.body.hidden = true));
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  if (sending || !document.querySelector(".edited")) return startOver();
  refresh();
});

function announce() {
  const notice = document.querySelector("#notice .notice");
  if (notice?.matches(".toast.good")) setTimeout(() => notice.remove(), NOTICE_MS + 50 * notice.textContent.length);
  if (notice?.matches(":not(.toast)")) setTimeout(() => notice.scrollIntoView(), 100); // after the browser's own scrolling
}
announce();

function refuse(form, text) {
  const alert = byId("refusal").content.firstElementChild.cloneNode(true);
  alert.firstElementChild.textContent = text;
  const hasRoom = form.matches(".stack") && form.isConnected;
  alert.classList.toggle("toast", !hasRoom);
  (hasRoom ? form : byId("notice")).append(alert);
  alert.scrollIntoView({ block: "nearest" });
}

function request(method, address, body, onProgress) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, address);
    xhr.setRequestHeader("X-Script", "1");
    xhr.upload.onprogress = onProgress;
    xhr.onloadend = () => resolve(xhr);
    xhr.send(body);
  });
}

async function send(form, button) {
  const [data, label] = [new FormData(form, button), [...button.childNodes]];
  const busyText = button.dataset.busy ?? form.dataset.busy;
  const hasFiles = form.enctype === "multipart/form-data";
  button.setAttribute("aria-disabled", "true");
  if (busyText) button.replaceChildren(busyText);
  const address = button.getAttribute("formaction") ?? form.getAttribute("action");
  let answer = await request("POST", address, hasFiles ? data : new URLSearchParams(data), ({ loaded, total }) => {
    if (hasFiles) button.replaceChildren(loaded < total ? `Sending… ${Math.floor((100 * loaded) / total)}%` : busyText);
  });
  while (answer.status === 202) answer = await request("GET", answer.getResponseHeader("Refresh").split("url=")[1]);
  const restore = () => {
    button.removeAttribute("aria-disabled");
    button.replaceChildren(...label);
  };
  return [answer, restore];
}

// Returns whether this screen stays. It is not loaded again while another form holds something.
async function goOn(address, form) {
  const target = new URL(address, location.href);
  if (address === "login") tabs.postMessage("");
  form?.classList.remove("edited");
  if (target.href !== location.href.split("#")[0]) return location.assign(target);
  const response = document.querySelector(".edited") && (await fetch(target).catch(() => null));
  if (!response?.ok || response.redirected) return location.reload();
  const fresh = parse(await response.text());
  document.body.dataset.once = fresh.body.dataset.once;
  for (const each of all("[name=once], [name=token]")) each.value = fresh.querySelector(`[name=${each.name}]`).value;
  const asSaved = form?.matches(":not([data-live] *)") && fresh.querySelector(`[action=${form.getAttribute("action")}]:not([data-live] *)`);
  if (asSaved) form.replaceWith(asSaved);
  byId("notice").replaceWith(fresh.getElementById("notice"));
  Object.assign(byId("undo"), { className: fresh.getElementById("undo").className, hidden: false });
  update(fresh);
  announce();
  return true;
}

function overLimit(input) {
  const { maxFiles, maxBytes, limit } = input.dataset;
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  return (input.files.length > maxFiles || bytes > maxBytes) && `That is over the limit of ${limit} at a time.`;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (sending) return;
  for (const each of all(".refusal")) each.remove();
  const excess = all("[type=file]", form).map(overLimit).find(Boolean);
  if (excess) return refuse(form, excess);
  [sending, turn] = [true, turn + 1];
  document.body.classList.add("sending");
  if (!dialog.contains(form)) asker = form;
  const [answer, restore] = await send(form, button);
  const page = parse(answer.responseText);
  if (answer.status === 201) {
    if (!(await goOn(answer.getResponseHeader("Location"), button.value === "cancel" ? null : asker))) return;
    dialog.close();
  } else if (page.getElementById("question")) {
    dialog.replaceChildren(page.getElementById("question"));
    if (!dialog.open) dialog.showModal();
  } else {
    dialog.close();
    const unknown = "The door is out of reach, so this may not have been done. Try again.";
    refuse(asker, page.getElementById("problem")?.textContent ?? (answer.status === 403 ? page.body.textContent : unknown));
  }
  restore();
  sending = false;
  document.body.classList.remove("sending");
});
dialog.oncancel = (event) => {
  event.preventDefault();
  dialog.querySelector("[value=cancel]").click();
};

document.addEventListener("input", (event) => event.target.closest("[method=post]")?.classList.add("edited"));
document.addEventListener("click", (event) => {
  const dismissed = event.target.closest("[data-dismiss]")?.closest("#undo, .notice:not(#undo *)");
  if (dismissed) dismissed.hidden = true;
  const chip = event.target.closest("[data-name]");
  if (!chip) return;
  chip.form.elements.name.value = chip.dataset.name;
  chip.form.classList.add("edited");
});

// On a touch screen, choosing a filter is enough. A keyboard steps through the choices first.
const filters = document.querySelector(".filters");
if (filters && matchMedia("(pointer: coarse)").matches) {
  filters.classList.add("instant");
  filters.onchange = () => filters.submit();
}
