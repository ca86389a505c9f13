// The CSV file that `evh label-import` reads: writing it, and reading it again to resume.
// Its column `page` names the page's rows and choices, and the row, so neither sorting nor a rewritten id can misplace a label.
"use strict";

evh.file = (() => {
  const { task, work, cells } = evh;
  const MOST_BYTES = 256 * 1024 * 1024;

  function download() {
    const lines = task.questions.map((question, row) => {
      const { label, note, skipped } = work.answer(row);
      return [...question.cells.map(cells.quoted), cells.write(label), cells.write(note), skipped ? "yes" : "", `${task.id}-${row + 1}`];
    });
    const text = [[...task.header.map(cells.quoted), "label", "note", "skipped", "page"], ...lines].map((line) => `${line.join(",")}\r\n`);
    const href = URL.createObjectURL(new Blob(["\ufeff", ...text], { type: "text/csv" }));
    evh.parts.make("a", { href, download: task.fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  // A spreadsheet may have saved it in another encoding.
  function decoded(bytes) {
    const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)];
    try {
      return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
    } catch {
      return new TextDecoder("windows-1252").decode(bytes);
    }
  }

  function* records(text, delimiter) {
    const unquoted = new RegExp(`[^${delimiter}\r\n]*`, "y");
    let record = [];
    for (let at = 0; at <= text.length; at++) {
      let cell = "";
      for (let isFirst = true; text[at] === '"'; isFirst = false) {
        const end = text.indexOf('"', at + 1);
        if (end < 0) throw new Error("It ends in the middle of a cell, so part of it is missing.");
        cell += text.slice(isFirst ? at + 1 : at, end);
        at = end + 1;
      }
      unquoted.lastIndex = at;
      record.push(cell + unquoted.exec(text)[0]);
      at = unquoted.lastIndex;
      if (text[at] === delimiter) continue;
      if (text.startsWith("\r\n", at)) at++;
      if (record.some((one) => one.trim())) yield record;
      record = [];
    }
  }

  // Each row as an object by column.
  function table(text) {
    for (const delimiter of ",;\t") {
      const all = records(text, delimiter);
      const names = all.next().value?.map((name) => name.trim().toLowerCase()) ?? [];
      if (names.includes("label") && names.includes("page")) return [...all].map((record) => Object.fromEntries(names.map((name, n) => [name, record[n] ?? ""])));
    }
    throw new Error("It lacks the column “label” or “page”. Choose a file that was downloaded from this page.");
  }

  // A spreadsheet turns true into TRUE, and 1.0 into 1.
  function asChoice(label) {
    const alike = task.choices.filter((choice) => choice.toLowerCase() === label.toLowerCase() || Number(choice) === Number(label));
    return label && alike.length === 1 ? alike[0] : label;
  }

  // Gives the file's answers by row, or throws an error that says why it cannot.
  async function read(file) {
    if (file.size > MOST_BYTES) throw new Error("It is far too big to have come from this page.");
    const text = decoded(new Uint8Array(await file.arrayBuffer()));
    if (text.startsWith("PK\x03\x04")) throw new Error("It is a workbook. Save it as CSV, and choose that file.");
    const answers = new Map();
    for (const record of table(text.replace(/^sep=.\r?\n/, ""))) {
      const [label, note] = [record.label, record.note ?? ""].map((cell) => cells.unguard(cell).trim());
      const [id, number] = record.page.trim().split("-"), row = number - 1;
      if (!id) throw new Error("One of its rows has nothing in the column “page”.");
      if (id !== task.id || !task.questions[row]) throw new Error("It comes from another labelling page, with other items or choices. Open that page to continue it.");
      const given = { label: asChoice(label), note: note.replaceAll("\r\n", "\n"), skipped: !label && Boolean(record.skipped?.trim()) };
      if (answers.has(row) && JSON.stringify(answers.get(row)) !== JSON.stringify(given)) throw new Error(`It has two different rows for item ${row + 1}.`);
      answers.set(row, given);
    }
    return answers;
  }

  return { download, read };
})();
