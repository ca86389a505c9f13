// Draws the page: a question or the finish, and the state of the work.
"use strict";

evh.view = (() => {
  const { make, count, clamped, clampedIfVeryLong } = evh.parts;
  const { task, work, storage, values } = evh;
  const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((one) => [one.id, one]));
  const figure = (n) => n.toLocaleString("en");
  const total = work.rows.length;

  // A live region repeats itself whenever it is written to.
  function put(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function question(row) {
    const style = { raw: Boolean(storage.get("raw")), level: 4 };
    const [input, ...others] = task.questions[row].values.map(([title, value], n, all) => {
      const node = values.read(value), made = values.view(node, style);
      // A long input must not push what is judged out of sight, but a conversation matters most at its end.
      const isContext = n === 0 && all.length > 1 && !evh.transcript.isChat(node);
      return make(/^(?:\w+_)?output\b/.test(title) ? "section.value.output" : "section.value", make("h3", title), isContext ? clamped(made) : clampedIfVeryLong(made));
    });
    ui.raw.ariaPressed = style.raw;
    ui.position.textContent = `Item ${figure(row + 1)} of ${figure(total)}`;
    ui.item.textContent = task.questions[row].item;
    // Among many columns, the outputs have a row to themselves.
    const isOutput = (section) => section.matches(".output");
    const groups = others.length > 2 ? [others.filter(isOutput), others.filter((one) => !isOutput(one))] : [others];
    ui.values.replaceChildren(input, ...groups.filter((group) => group.length).map((group) => make("div.judged", group)));
  }

  function finish({ labelled, skipped, left }) {
    put(ui["finish-title"], labelled === total ? "All done. Thank you!" : "You have reached the end");
    const rest = [skipped && `${figure(skipped)} skipped`, left && `${figure(left)} not yet answered`].filter(Boolean).join(" and ");
    put(ui["finish-text"], `You labelled ${figure(labelled)} of ${count(total, "item")}${rest && `, with ${rest}`}. `
      + `Download the file, ${task.fileName}, and send it to whoever gave you this page.`);
    const given = work.rows.map((row) => work.answer(row).label);
    const totals = task.choices.map((choice) => [choice, given.filter((label) => label === choice).length]).filter(([, n]) => n);
    ui.totals.replaceChildren(...totals.map(([choice, n]) => make("li", make("bdi", choice), " ", make("b", figure(n)))));
  }

  // All but the question's own text. The row after the last is the finish.
  function state(row) {
    const counts = work.counts(), isFinish = row === total, isDue = work.isDownloadDue();
    const { label, skipped } = work.answer(row);
    Object.assign(ui.progress, { max: total, value: counts.labelled });
    put(ui.counts, `${figure(counts.labelled)} labelled · ${figure(counts.skipped)} skipped · ${figure(counts.left)} left`);
    put(ui.pending, isDue ? "Not downloaded yet" : work.exists() ? "✓ Downloaded" : "");
    ui.pending.className = isDue ? "due" : "";
    ui.download.classList.toggle("primary", isDue && (isFinish || storage.isFailing()));
    ui.unstored.hidden = !storage.isFailing();
    ui.revisit.hidden = !counts.skipped;
    ui.state.replaceChildren(...(label ? ["✓ ", make("bdi", label)] : skipped ? ["Skipped"] : []));
    ui.state.classList.toggle("given", Boolean(label));
    ui.back.disabled = row === 0;
    ui.next.disabled = ui.skip.disabled = isFinish;
    ui.undo.disabled = !work.canUndo();
    ui.question.hidden = ui.answer.hidden = isFinish;
    ui.finish.hidden = !isFinish;
    ui.order.hidden = !task.isRandomOrder || counts.labelled === total;
    const home = isFinish ? ui["finish-actions"] : ui.saving;
    if (ui.download.parentNode !== home) {
      home.append(...(isFinish ? [ui.download, ui.pending] : [ui.pending, ui.download]));
      (isFinish ? ui["finish-skipped"] : ui.tally).append(ui.revisit);
    }
    put(ui.revisit, isFinish ? "Revisit those you left out" : "Revisit");
    if (isFinish) finish(counts);
  }

  ui["instructions-text"].append(evh.markdown(task.instructions, 2));
  ui.instructions.hidden = !task.instructions.trim();
  ui.typing.hidden = task.choices.length > 0;
  ui.main.hidden = false;

  return { ui, question, state };
})();
