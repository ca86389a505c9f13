// The labeller's work. Each answer, {label, note, skipped}, is stored by itself, so that two tabs never overwrite each other's.
"use strict";

evh.work = (() => {
  const { storage, task } = evh;
  const MOST_UNDONE = 200;
  const BLANK = { label: "", note: "", skipped: false };
  const rows = [...task.questions.keys()];

  const answer = (row) => storage.get(`row${row}`) ?? BLANK;
  const isBlank = ({ label, note, skipped }) => !(label || note || skipped);
  const isOpen = (row) => !answer(row).label && !answer(row).skipped;
  const steps = () => storage.get("steps") ?? [];
  const exists = () => rows.some((row) => !isBlank(answer(row)));

  function change(row, parts) {
    const changed = { ...answer(row), ...parts };
    storage.set(`row${row}`, isBlank(changed) ? undefined : changed);
    storage.set("download", "due");
  }

  // Gives a label, or skips. Undoing it leaves the note alone.
  function decide(row, label, skipped = false) {
    const before = answer(row);
    if (before.label === label && before.skipped === skipped) return;
    change(row, { label, skipped });
    storage.set("steps", [...steps().slice(1 - MOST_UNDONE), { row, label: before.label, skipped: before.skipped }]);
  }

  // Gives the row that it changed.
  function undo() {
    const { row, ...before } = steps().at(-1);
    storage.set("steps", steps().slice(0, -1));
    change(row, before);
    return row;
  }

  function counts() {
    const labelled = rows.filter((row) => answer(row).label).length, left = rows.filter(isOpen).length;
    return { labelled, left, skipped: rows.length - labelled - left };
  }

  // The rows on which `answers`, a map by row, contradicts the work here.
  function conflicts(answers) {
    const differ = (mine, theirs) => mine.trim() && theirs && mine.trim() !== theirs;
    return [...answers].filter(([row, theirs]) => differ(answer(row).label, theirs.label) || differ(answer(row).note, theirs.note)).map(([row]) => row);
  }

  // Fills the gaps from `answers`. In a conflict, `theirsWin` decides.
  function merge(answers, theirsWin) {
    const download = exists() ? storage.get("download") : "done";
    let isMixed = false;
    for (const [row, theirs] of answers) {
      const [winner, loser] = theirsWin ? [theirs, answer(row)] : [answer(row), theirs];
      const label = winner.label || loser.label;
      const merged = { label, note: winner.note || loser.note, skipped: !label && (winner.skipped || loser.skipped) };
      if (!isBlank(merged)) change(row, merged);
      isMixed ||= merged.label !== theirs.label || merged.note.trim() !== theirs.note;
    }
    storage.set("download", isMixed ? "due" : download);
    storage.set("steps", undefined);
  }

  function erase() {
    for (const name of storage.names()) if (name !== "opened") storage.set(name, undefined);
  }

  return {
    rows, answer, isOpen, exists, decide, undo, counts, conflicts, merge, erase,
    setNote: (row, note) => change(row, { note }),
    canUndo: () => steps().length > 0,
    isDownloadDue: () => storage.get("download") === "due" && exists(),
    markDownloaded: () => storage.set("download", "done"),
  };
})();
