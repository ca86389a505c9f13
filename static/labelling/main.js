// What each button and key does.
"use strict";

(() => {
  const { make, count } = evh.parts;
  const { task, work, storage, view, file, ask } = evh;
  const { ui } = view;
  const FINISH = work.rows.length;
  const MOST_LISTED = 8;
  const choices = evh.choices(label);
  // `isRevisit` is whether the row had been skipped when it was shown.
  let row, isRevisit;

  const say = (text) => (ui.status.textContent = text);
  const firstOpen = () => work.rows.find(work.isOpen) ?? FINISH;
  const after = (isWanted) => work.rows.find((other) => other > row && isWanted(other));
  const isEdited = () => ui.typed.value !== ui.typed.dataset.shown;
  const isSkipped = (other) => work.answer(other).skipped;

  function refresh() {
    view.state(row);
    choices.mark(work.answer(row).label);
  }

  // A text box drops line breaks, so it remembers what it was given, to tell whether it was edited.
  function fillBoxes() {
    const { label: given, note } = work.answer(row);
    if (ui.note.value !== note) ui.note.value = note;
    if (ui.typed.dataset.given !== given || !isEdited()) {
      ui.typed.value = ui.typed.dataset.given = given;
      ui.typed.dataset.shown = ui.typed.value;
    }
  }

  // A typed label counts even without Enter.
  function keepTyped() {
    if (!isEdited()) return;
    work.decide(row, ui.typed.value.trim());
    fillBoxes();
    refresh();
  }

  // Focus leaves the button that was clicked, where the space bar would press it again.
  function focusQuestion() {
    const box = !task.choices.length ? ui.typed : choices.isFiltered && matchMedia("(hover: hover)").matches && ui.filter;
    (row === FINISH ? ui["finish-title"] : box || ui.position).focus({ preventScroll: true });
  }

  function show(wanted) {
    row = Math.max(0, Math.min(FINISH, wanted));
    isRevisit = isSkipped(row);
    storage.set("position", row);
    if (row < FINISH) view.question(row);
    ui.typed.dataset.shown = ui.typed.value;
    choices.reset();
    fillBoxes();
    refresh();
    focusQuestion();
  }

  function go(wanted) {
    show(wanted);
    const top = (row === FINISH ? ui.finish : ui.question).getBoundingClientRect().top;
    if (top < 0 || top > innerHeight / 2) scrollBy(0, top < 0 && top + scrollY < innerHeight / 3 ? -scrollY : top - 12);
  }

  // Among skipped items, on to the next of them. A random order is filled from its start.
  function moveOn() {
    const next = isRevisit ? after((other) => !work.answer(other).label) : task.isRandomOrder ? undefined : after(work.isOpen);
    go(next ?? firstOpen());
    // Where the focus stays in a text box, a screen reader would not notice.
    if (row < FINISH) ui.status.append(make("span.unseen", ` Now at item ${row + 1}.`));
  }

  function label(text) {
    if (row === FINISH || !text) return;
    work.decide(row, text);
    say(`Item ${row + 1}: ${text}`);
    moveOn();
  }

  function skip() {
    const removed = work.answer(row).label;
    work.decide(row, "", true);
    say(`Item ${row + 1}: skipped${removed && `, in place of ${removed}`}.${task.isRandomOrder ? " Please come back to it before you stop." : ""}`);
    moveOn();
  }

  function undo() {
    go(work.undo());
    say(`Item ${row + 1}: undone.`);
  }

  function switchRaw() {
    if (row === FINISH) return;
    storage.set("raw", !storage.get("raw"));
    view.question(row);
  }

  function download() {
    file.download();
    work.markDownloaded();
    say(`Look for ${task.fileName} in your downloads.`);
    refresh();
  }

  async function restart() {
    const risk = work.isDownloadDue() ? "Some of it has not been downloaded, and would be lost." : "Files that you downloaded are not touched.";
    const body = make("p", `This erases your work on this page (${count(work.counts().labelled, "label")}) from this browser. ${risk}`);
    if (!await ask("Start over?", body, { erase: "Erase my work" })) return;
    work.erase();
    ui.instructions.open = true;
    say("Your work was erased.");
    show(0);
    scrollTo(0, 0);
  }

  function askWhoseWins(answers, conflicts) {
    const worded = ({ label: given, note }) => make("bdi", given || "no label", note && ` (${note.length > 60 ? `${note.slice(0, 60)}…` : note})`);
    const lines = conflicts.slice(0, MOST_LISTED).map((one) => make("li", `Item ${one + 1}: `, worded(work.answer(one)), " here, ", worded(answers.get(one)), " in the file"));
    const more = conflicts.length > MOST_LISTED && make("li", `and ${conflicts.length - MOST_LISTED} more`);
    return ask(`The file differs from your work on ${count(conflicts.length, "item")}`,
      [make("ul", lines, more), make("p", "Which should count there? Everything else is kept from both.")],
      { mine: "Keep mine", theirs: "Use the file’s" });
  }

  async function resume() {
    const [chosen] = ui.resume.files;
    if (!chosen) return;
    ui.refusal.hidden = true;
    try {
      const answers = await file.read(chosen), conflicts = work.conflicts(answers);
      const winner = conflicts.length ? await askWhoseWins(answers, conflicts) : "mine";
      if (!winner) return;
      work.merge(answers, winner === "theirs");
      const labels = [...answers.values()].map((one) => one.label).filter(Boolean);
      const outside = task.choices.length ? labels.filter((one) => !task.choices.includes(one)).length : 0;
      say(`Read ${count(labels.length, "label")} from ${chosen.name}${outside ? `, with ${outside} outside the choices` : ""}.`);
      go(firstOpen());
    } catch (error) {
      ui.refusal.textContent = `Cannot resume from ${chosen.name}. ${error.message} Your work here is unchanged.`;
      ui.refusal.hidden = false;
      ui.refusal.scrollIntoView({ block: "nearest" });
    } finally {
      ui.resume.value = "";
    }
  }

  const BUTTON_KEYS = { ArrowLeft: ui.back, k: ui.back, ArrowRight: ui.next, j: ui.next, s: ui.skip, u: ui.undo, r: ui.raw };

  // Whether the key did something.
  function press(key, target) {
    const isBox = [ui.note, ui.typed, ui.filter].includes(target);
    if (target === ui.note && key === "Escape") focusQuestion();
    else if (isBox && key === "Escape") ui.position.focus({ preventScroll: true });
    else if (target === ui.typed && key === "Enter") ui.enter.click();
    else if (isBox) return target === ui.filter && choices.pressInFilter(key);
    else if (key === "n") ui.note.focus();
    else if (key === "/" && choices.isFiltered) ui.filter.focus();
    else if (key.startsWith("Arrow") && target.matches(".scroll")) return false;
    else if (BUTTON_KEYS[key]) BUTTON_KEYS[key].click();
    else return choices.press(key);
    return true;
  }

  // A held key acts once. If it did act, its repeats are not typed into the box that took the focus.
  let acted;
  addEventListener("keydown", (event) => {
    const { key = "", target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog")) return;
    if (!event.repeat) acted = press(key.length === 1 ? key.toLowerCase() : key, target);
    else if (target === ui.filter && /^Arrow(Up|Down)$/.test(key)) choices.pressInFilter(key);
    if (acted || (event.repeat && key === "Enter" && target !== ui.note)) event.preventDefault();
  });

  ui.back.onclick = () => go(row - 1);
  ui.next.onclick = () => go(row + 1);
  ui.skip.onclick = ({ detail }) => detail > 1 || skip();
  ui.undo.onclick = undo;
  ui.raw.onclick = switchRaw;
  ui.revisit.onclick = () => go(after(isSkipped) ?? work.rows.find(isSkipped));
  ui.enter.onclick = ({ detail }) => detail > 1 || label(isEdited() ? ui.typed.value.trim() : work.answer(row).label);
  ui.typed.onblur = keepTyped;
  ui.download.onclick = download;
  ui.restart.onclick = restart;
  ui.resume.onchange = resume;
  ui.note.oninput = () => {
    work.setNote(row, ui.note.value);
    refresh();
  };
  ui.instructions.open = !storage.get("folded");
  ui.instructions.ontoggle = () => storage.set("folded", !ui.instructions.open);

  storage.watch(() => {
    fillBoxes();
    refresh();
  });
  addEventListener("beforeunload", (event) => {
    keepTyped();
    if (storage.isFailing() && work.isDownloadDue()) event.preventDefault();
  });
  // A page that comes back from the browser's history has missed what other tabs did.
  addEventListener("pageshow", ({ persisted }) => persisted && !storage.isFailing() && location.reload());
  show(storage.get("position") ?? firstOpen());
})();
