// The live view, and drawing on it. Nothing is fetched while the page is out of sight.

const FRAME_MS = 200;
const RETRY_MS = 1000;
const SMALLEST_PERCENT = 2;
const KINDS = { recognized: "good", stranger: "bad", unsure: "warn", ok: "good", note: "warn", FAIL: "bad" };

const byId = (id) => document.getElementById(id);
const view = byId("view");
const image = view.querySelector("img");
const why = view.querySelector(".why");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function box(className, label, [left, top, right, bottom]) {
  const made = element("div", className, element("span", "", label));
  made.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  return made;
}

function list(id, findings) {
  const [target, said] = [byId(id), JSON.stringify(findings)];
  if (!target || target.dataset.said === said) return;
  target.dataset.said = said;
  target.replaceChildren(...findings.map(([kind, subject, text]) =>
    element("li", `state ${KINDS[kind] ?? ""}`, element("span", "", element("b", "", subject), ` ${text}`))));
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const verdict = (face) => face.name ?? (face.outcome === "stranger" ? "Stranger" : "Not sure");

function describe({ faces, advice }, nobody) {
  byId("boxes").replaceChildren(...faces.map((face) => box(face.outcome, verdict(face), face.box.map((side) => 100 * side))));
  const said = faces.map((face) => [face.outcome, verdict(face), face.name ? "is recognized" : capital(face.reason ?? "nobody it knows")]);
  list("verdicts", said.length ? said : [["", nobody, ""]]);
  list("advice", advice.map(([kind, subject, text]) => [kind, capital(subject), text]));
}

async function showNext() {
  const response = await fetch(view.dataset.picture);
  if (response.redirected) throw new Error("refused", { cause: "Logged out." });
  if (!response.ok) throw new Error("refused", { cause: (await response.json()).why });
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode().finally(() => URL.revokeObjectURL(old));
  image.hidden = false;
  why.hidden = true;
  describe(JSON.parse(response.headers.get("X-Seen")), "Nobody in view");
}

async function watch() {
  let wait = FRAME_MS;
  try {
    if (!document.hidden) await showNext();
  } catch (error) {
    why.textContent = error.cause ?? "The door is out of reach.";
    [image.hidden, why.hidden, wait] = [true, false, RETRY_MS];
    describe({ faces: [], advice: [] }, "No picture");
  }
  setTimeout(watch, wait);
}
watch();

// The form's numbers are the truth: dragging writes them, and the picture shows them.
function letDraw(form) {
  const tools = [...document.querySelectorAll("[data-draw]")];
  const inputs = (row) => [...row.querySelectorAll("input")];
  const sides = (row) => inputs(row).map((input) => Number(input.value));
  let tool = null;
  let drag = null;

  function redraw() {
    const rows = [...form.querySelectorAll(".rectangle")].filter((row) => sides(row).join() !== "0,0,100,100" || row.dataset.kind !== "zone");
    byId("areas").replaceChildren(...rows.map((row) => box(row.dataset.kind, row.dataset.kind === "zone" ? "Zone" : "Ignored", sides(row))));
  }
  function changed() {
    byId("keep").hidden = false;
    form.classList.add("edited");
    redraw();
  }
  function set(row, values) {
    inputs(row).forEach((input, index) => (input.value = values[index]));
    changed();
  }
  function addRow() {
    const row = byId("another").content.firstElementChild.cloneNode(true);
    byId("last").before(row);
    return row;
  }
  function choose(chosen) {
    tool = chosen;
    for (const each of tools) each.setAttribute("aria-pressed", each === tool);
    view.classList.toggle("drawing", Boolean(tool));
    byId("how").hidden = !tool;
  }
  function point(event) {
    const area = view.getBoundingClientRect();
    const shares = [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height];
    return shares.map((share) => Math.round(100 * Math.min(1, Math.max(0, share))));
  }

  for (const each of tools) each.onclick = () => choose(each === tool ? null : each);
  view.onpointerdown = (event) => {
    if (!tool) return;
    view.setPointerCapture(event.pointerId);
    drag = { start: point(event), row: null };
  };
  view.onpointermove = (event) => {
    if (!drag) return;
    const [[x0, y0], [x1, y1]] = [drag.start, point(event)];
    if (Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) < SMALLEST_PERCENT) return;
    drag.row ??= tool.dataset.draw === "zone" ? form.querySelector("[data-kind=zone]") : addRow();
    set(drag.row, [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)]);
  };
  view.onpointerup = view.onpointercancel = () => {
    if (drag?.row) choose(null);
    drag = null;
  };
  form.oninput = changed;
  form.onclick = (event) => {
    const row = event.target.closest(".close")?.parentElement;
    if (row?.dataset.kind === "zone") return set(row, [0, 0, 100, 100]);
    if (!row) return;
    row.remove();
    byId("add").focus();
    changed();
  };
  byId("add").onclick = () => {
    inputs(addRow())[0].focus();
    changed();
  };
  redraw();
}
if (byId("rectangles")) letDraw(byId("rectangles"));
