// The server draws every screen. This moves between them, sends entries and handles the keys.
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const SILENT = "lassocheck is not answering. Start `lassocheck review` again and open its new address. Every entry that was saved is safe.";
const MISSED = "Keys that were typed before this student was shown are lost. Check the mark before you save it.";
const SCROLLS = { ArrowDown: 0.15, ArrowUp: -0.15, PageDown: 0.85, PageUp: -0.85 };

const mine = []; // this tab's steps, for undoing
let queue = Promise.resolve(); // one thing at a time, in the order asked
let moving = false; // keys are ignored meanwhile, as they were meant for nobody yet seen
let missed = false; // so what is typed next may be only the end of a mark
let pressed = Promise.resolve(); // a click must end on the screen where it began
let shownAddress = location.href;

function inTurn(task) {
  queue = queue.then(task).catch((error) => say(error.message, { trouble: true }));
}

async function ask(address, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, options).catch(() => null);
  if (!response || response.status === 403) throw new Error((body ? "Not saved. " : "") + SILENT);
  return response;
}

function say(text, { trouble = false, undoable = false } = {}) {
  const toast = $("#toast");
  $("span", toast).textContent = text;
  toast.classList.toggle("trouble", trouble);
  $("#undo").hidden = !undoable;
  toast.hidden = false;
  clearTimeout(say.timer);
  if (!trouble) say.timer = setTimeout(() => (toast.hidden = true), 8000);
}

// Screens

async function load(address) {
  const response = await ask(address);
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!$("#screen", page)) throw new Error(text);
  return page;
}

function replaceScreen(page) {
  $("#screen").inert = true; // so that losing the focus saves nothing
  $("#screen").replaceWith($("#screen", page));
  document.title = page.title;
  if ($("#toast.trouble")) $("#toast").hidden = true;
}

async function go(address, { push = true } = {}) {
  moving = true;
  try {
    for (const id of $$("form").filter(isDraft).map((form) => form.id)) {
      const form = document.getElementById(id);
      if (!form.matches(".manual")) refuse(form, "Save this, or press Esc to drop it.");
      if (!form.matches(".manual") || !(await send(form))) return history.replaceState(null, "", shownAddress);
      await refresh();
    }
    replaceScreen(await load(address));
    if (push) history.pushState(null, "", address);
    shownAddress = location.href;
    arrive();
  } finally {
    moving = false;
  }
}

function arrive() {
  const box = $(".marking [name=points]") ?? (!$(".doubt") && $$(".manual [name=points]").find((each) => !each.value));
  const main = $("main");
  main.tabIndex = -1;
  (box || main).focus({ preventScroll: true });
  if (box) box.select();
  missed &&= Boolean(box);
  if (missed) $(".refusal", box.form).textContent = MISSED;
  showWork(true);
  update();
}

// Draws the same screen afresh, and keeps what the person is in the middle of.
async function refresh() {
  const page = await load(location.href);
  await pressed;
  const twin = (element) => element.id && page.getElementById(element.id);
  for (const form of $$("form").filter((each) => isDraft(each) && twin(each))) {
    const fresh = twin(form);
    for (const field of fields(form)) {
      if (fresh.elements[field.name]) Object.assign(fresh.elements[field.name], { value: field.value, checked: field.checked, filled: field.filled, picked: field.picked });
    }
    // It rests on what was shown when it was typed, unless the person has been told of the change.
    if (!form.dataset.told) Object.assign(fresh.dataset, form.dataset);
    $(".refusal", fresh).textContent = $(".refusal", form).textContent;
  }
  for (const details of $$("details").filter(twin)) twin(details).open = details.open;
  for (const tick of $$(".tick", page)) tick.checked = document.getElementById(tick.id)?.checked ?? false;
  const { form, name, selectionStart, selectionEnd } = document.activeElement;
  const [scroll, search] = [$("main").scrollTop, $("#search")?.value];
  replaceScreen(page);
  if (search) $("#search").value = search;
  const field = form && name && document.getElementById(form.id)?.elements[name];
  $("main").tabIndex = -1;
  if (!document.activeElement.matches("iframe")) (field || $("main")).focus({ preventScroll: true });
  if (field && selectionStart != null) field.setSelectionRange(selectionStart, selectionEnd);
  $("main").scrollTop = scroll;
  showWork(false);
  update();
}

// The student's work

function frameFor(address) {
  let frame = $$("iframe").find((each) => each.dataset.address === address);
  if (!frame) {
    frame = Object.assign(document.createElement("iframe"), { title: "The student's work", tabIndex: -1 });
    frame.sandbox = "allow-same-origin allow-downloads";
    frame.dataset.address = frame.src = address;
    frame.ready = new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
    frame.ready.then(() => frame.contentDocument?.addEventListener("keydown", onKey));
    $("#frames").append(frame);
  }
  return frame;
}

async function showWork(arrived) {
  const panel = $("#panel");
  const wanted = panel ? [panel.dataset.frame, panel.dataset.ahead] : [];
  const frame = panel && frameFor(wanted[0]);
  const fresh = arrived || !frame?.matches(".shown");
  for (const each of $$("iframe")) {
    each.classList.toggle("shown", each === frame);
    if (!wanted.includes(each.dataset.address)) each.remove();
  }
  if (!panel) return;
  await frame.ready;
  if (!panel.isConnected) return;
  if (fresh) frame.contentWindow.scrollTo(0, 0);
  if (fresh) scrollTo(panel.dataset.place);
  if ($(".unplaced")) $(".unplaced").hidden = Boolean(frame.contentDocument?.getElementById(panel.dataset.place));
  panel.dataset.ready = "";
  // After this student has been painted, the next is loaded out of sight.
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (!wanted[1] || !panel.isConnected) return;
  const next = frameFor(wanted[1]);
  await next.ready;
  if (!next.matches(".shown")) scrollTo(panel.dataset.place, next);
}

function scrollTo(place, frame = $("iframe.shown")) {
  const target = frame.contentDocument?.getElementById(place);
  target?.scrollIntoView();
  requestAnimationFrame(() => target?.scrollIntoView()); // now that its neighbours have their heights
}

// Entries

const fields = (form) => $$("input:not([type=hidden]), textarea, select", form);
const typed = (field) => !field.matches("select, [type=checkbox]") && field.value !== field.defaultValue;
const isDraft = (form) => fields(form).some(typed);
const hiding = () => (new URL(location).searchParams.has("hide") ? "?hide=1" : "");

function refuse(form, text) {
  $(".refusal", form).textContent = text;
  form.closest("details")?.setAttribute("open", "");
  fields(form)[0]?.focus();
  fields(form)[0]?.select?.();
}

async function send(form, button) {
  if (missed) {
    missed = false;
    refuse(form, `Not saved. ${MISSED}`);
    return false;
  }
  const { student, stamp, seen } = form.dataset;
  const ticked = $$(".tick:checked").map((tick) => [tick.value, tick.dataset.stamp]);
  const entry = {
    ...Object.fromEntries(new FormData(form)),
    ...(button?.name && { [button.name]: button.value }),
    action: button?.dataset.action ?? form.dataset.action,
    students: Object.fromEntries(student ? [[student, stamp]] : ticked),
    seen: Number(seen),
  };
  const response = await ask("enter" + hiding(), entry);
  if (response.ok) {
    const { step, said } = await response.json();
    if (!step && !student) say(said);
    if (step) {
      mine.push(step);
      form.dataset.seen = step;
      say(said, { undoable: true });
    }
    // Whatever has been typed since is still a draft.
    for (const field of fields(form)) if (field.value === entry[field.name]) field.defaultValue = field.value;
    return true;
  }
  let text = await response.text();
  if (response.status === 409) {
    form.dataset.told = "yes";
    await refresh();
    text += " To go ahead all the same, save again.";
  }
  const shown = document.getElementById(form.id);
  shown ? refuse(shown, text) : say(text, { trouble: true });
  return false;
}

function submit(id, button, onward) {
  const address = shownAddress;
  moving ||= Boolean(onward);
  inTurn(async () => {
    try {
      const form = document.getElementById(id);
      if (!form || address !== shownAddress || !(await send(form, button))) return;
      if (onward) return await go(onward);
      await refresh();
    } finally {
      if (onward) moving = false;
    }
  });
}

async function undo(step) {
  const response = await ask("undo" + hiding(), { step });
  if (!response.ok) {
    await refresh();
    throw new Error(await response.text());
  }
  const { said, keys } = await response.json();
  const address = new URL(location);
  if ($("#panel") && keys.length === 1 && keys[0]) address.searchParams.set("key", keys[0]);
  await (address.href === location.href ? refresh() : go(address));
  say(said);
}

function undoMine() {
  inTurn(() => (mine.length ? undo(mine.pop()) : say("Nothing is left to undo in this tab. Earlier entries are under History.")));
}

function useComment(button) {
  const { points, comment } = button.form.elements;
  Object.assign(points, { value: button.dataset.points, filled: true });
  // Full marks take the place of a stock comment, but not of one written for this student.
  if (button.dataset.comment !== undefined || $(".comments .used", button.form)) comment.value = button.dataset.comment ?? "";
  points.picked = { points: points.value, comment: comment.value, letters: "" };
  points.focus();
  points.select();
  update();
}

// What follows from the fields: the comments that fit, the rows that are found, the ticks.
function update() {
  for (const form of $$(".manual")) {
    const { comment } = form.elements;
    const text = document.activeElement === comment && typed(comment) ? comment.value.toLowerCase() : "";
    for (const button of $$(".comments button", form)) {
      const fits = text.split(/\s+/).every((word) => button.dataset.comment.toLowerCase().includes(word));
      button.parentElement.hidden = !fits;
      button.parentElement.classList.toggle("used", button.dataset.comment === comment.value);
    }
  }
  const wanted = $("#search")?.value.toLowerCase().split(/\s+/);
  for (const row of wanted ? $$("tbody tr") : []) row.hidden = !wanted.every((word) => row.textContent.toLowerCase().includes(word));
  if ($("#ticked")) {
    const [ticked, all] = [$$(".tick:checked").length, $$(".tick").length];
    $("#ticked").textContent = `${ticked} of ${all} ticked`;
    Object.assign($("#tick-all"), { checked: ticked === all, indeterminate: 0 < ticked && ticked < all });
  }
}

// Events

function controlFor(key, form) {
  const controls = [...(form ? $$("[data-letter]", form) : []), ...$$("[data-key]")];
  return controls.find((each) => (each.dataset.letter ?? each.dataset.key) === key);
}

const isCommand = (key, form) => key === "u" || Boolean(controlFor(key, form));

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("#keys").open) return;
  if (moving) {
    missed ||= key.length === 1 && !"jk".includes(key);
    return event.preventDefault();
  }
  const inPoints = target.name === "points";
  const writing = !inPoints && target.matches?.("textarea, select, input:not([type=checkbox])");
  const form = target.form ?? $(".marking");
  if (key === "Escape" && form) {
    form.reset();
    missed = false;
    for (const field of fields(form)) Object.assign(field, { filled: false, picked: null });
    $(".refusal", form).textContent = "";
    (form.matches(".manual") ? form.elements.points : $("main")).focus();
    update();
  } else if (key === "Enter" && target.id === "search") {
    $("tbody tr:not([hidden]) a")?.click();
  } else if (key === "Enter" && !event.shiftKey && form && !target.matches?.("a, button, summary")) {
    if (!event.repeat) form.requestSubmit();
  } else if (writing) {
    return;
  } else if (inPoints && target.picked && !missed && controlFor(key, form)?.dataset.letter) {
    // A second thought, unless more letters show that a word has begun.
    const { picked } = target;
    useComment(controlFor(key, form));
    target.picked = { ...picked, letters: picked.letters + key };
  } else if (inPoints && /^[\p{L} ]$/u.test(key) && (target.filled || missed || !isCommand(key, form))) {
    // Words after the points are their comment. As keys, they would mark and move on unasked.
    const { comment } = form.elements;
    const { picked } = target;
    const isWord = picked?.letters && (key !== " " || !/^[^ai]$/.test(picked.letters));
    if (isWord) [target.value, comment.value] = [picked.points, `${picked.comment} ${picked.letters}`.trim()];
    if (/\S$/.test(comment.value) && (!isWord || key === " ")) comment.value += " ";
    target.picked = null;
    comment.focus();
    comment.setSelectionRange(comment.value.length, comment.value.length);
    if (key !== " ") return;
  } else if (key in SCROLLS && $("iframe.shown")) {
    const view = $("iframe.shown").contentWindow;
    view.scrollBy(0, SCROLLS[key] * view.innerHeight);
  } else if (key === "u") {
    if (!event.repeat) undoMine();
  } else if (/^[\d.,]$/.test(key) && !inPoints && $(".marking")) {
    Object.assign($(".marking [name=points]"), { value: key, filled: true }).focus();
  } else {
    const control = controlFor(key, form);
    if (!control) return;
    control.matches("input") ? control.focus() : control.click();
  }
  event.preventDefault();
}

function onClick(event) {
  const control = event.target.closest("a[href], button");
  if (!control) return;
  const { place, undo: step, points } = control.dataset;
  if (control.href) {
    if (control.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    moving = true;
    inTurn(() => go(control.href));
  } else if (control.id === "hide") {
    const address = new URL(location);
    hiding() ? address.searchParams.delete("hide") : address.searchParams.set("hide", 1);
    inTurn(() => go(address));
  } else if (control.id === "show-keys") $("#keys").showModal();
  else if (control.id === "close-keys") $("#keys").close();
  else if (control.id === "undo") undoMine();
  else if (step) inTurn(() => undo(Number(step)));
  else if (place) scrollTo(place);
  else if (points) useComment(control);
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("input", ({ target }) => {
  target.filled = true;
  if (target.form?.elements.points) target.form.elements.points.picked = null;
  if (target.id === "tick-all") for (const tick of $$(".tick")) tick.checked = target.checked;
  update();
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  submit(form.id, submitter, form.matches(".marking") && !submitter?.name && $("#panel").dataset.onward);
});
// A mark is saved when the person turns to something else, as well as by Enter.
document.addEventListener("focusout", ({ target, relatedTarget }) => {
  const form = target.closest?.(".manual");
  if (!form || form.contains(relatedTarget) || moving || $("#screen").inert) return;
  inTurn(async () => {
    if (!form.isConnected || missed || !isDraft(form) || !form.elements.points.value || $(".refusal", form).textContent) return;
    if (await send(form)) await refresh();
  });
});
document.addEventListener("focusin", ({ target }) => {
  const place = target.name === "points" && !target.form.matches(".marking") && $(".place", target.form);
  if (place && "ready" in $("#panel").dataset && place.dataset.place !== $("#panel").dataset.place) scrollTo(place.dataset.place);
});
document.addEventListener("pointerdown", () => {
  pressed = new Promise((resolve) => {
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});
document.addEventListener("visibilitychange", () => document.hidden || inTurn(() => refresh()));
addEventListener("popstate", () => inTurn(() => go(location.href, { push: false })));
addEventListener("beforeunload", (event) => $$("form").some(isDraft) && event.preventDefault());
arrive();
