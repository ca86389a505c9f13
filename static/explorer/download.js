// The explorer's selection as CSV, with whole text: a line for each answer.
"use strict";

evh.explorer.download = (() => {
  const { config, data } = evh.explorer;

  const cell = (value) => (typeof value === "number" ? String(value) : evh.cells.write(value?.json ?? value ?? ""));
  const line = (cells) => `${cells.map(cell).join(",")}\r\n`;

  // Each selection has a name of its own.
  function fileName({ arms, show, measure, field, value, q, sort, minus, descending }) {
    const isPlain = !(show || value !== null || q.trim() || sort) && measure === config.primary && `${arms.map(({ arm }) => arm)}` === `${config.first}`;
    const stamp = data.crc32(JSON.stringify([arms, show, measure, field, value, q, sort, minus, descending])).toString(16);
    return isPlain ? config.download : config.download.replace(/\.csv$/, `${show && `-${show}`}-${stamp}.csv`);
  }

  return async (state, rows, report) => {
    const { arms, measure } = state;
    const ofAnswers = ["arm", "replicate", "output", measure, "reason", "error", "error_detail", "transcript"];
    const heads = ["item", "input", "reference", ...(arms.length ? ofAnswers : [])];
    const lines = new Map();
    // Read in the order in which they are stored, so that each shard is loaded once.
    for (const row of rows.toSorted((a, b) => a - b)) {
      const { item = `Row ${row + 1}`, input, label, answers } = await data.record(row, arms);
      const own = answers.map((one) => [one.arm, one.replicate, one.output, one.scores[measure],
        one.rationales[measure], one.error, one.error_detail, one.transcript]);
      lines.set(row, (own.length ? own : [[]]).map((answer) => line([item, input, label, ...answer])).join(""));
      report(lines.size / rows.length);
    }
    const file = new Blob(["\ufeff", line(heads), ...rows.map((row) => lines.get(row))], { type: "text/csv" });
    const href = URL.createObjectURL(file);
    evh.element("a", { href, download: fileName(state) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
})();
