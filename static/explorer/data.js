// The explorer's data: a row in brief for the table, or whole for the item view and downloads.
"use strict";

evh.explorer.data = (() => {
  const { config } = evh.explorer;
  const upTo = (n) => Array.from({ length: n }, (_, at) => at);

  // One row of a table, once for each replicate.
  async function replicatesIn(name, row, n) {
    const table = name && await evh.table(name);
    return Promise.all(upTo(n).map((replicate) => (table && row < table.nRows ? table.row(row, replicate) : {})));
  }

  const rowIn = async (name, row) => (await replicatesIn(name, row, 1))[0];

  const figuresOf = (arm, measure) => (measure === config.primary ? arm.figures : arm.otherFigures);

  const changesAt = (row, pairs) => (pairs.length ? evh.explorer.runs.changesAt(row, pairs) : []);

  // The goal's arms share two tables of whole answers and scores. An earlier run has one of its own.
  const answersOf = (arm) => arm.whole ?? config.answers;
  const scoresOf = (arm) => arm.whole ?? config.scores;

  async function brief(row, { arms, measure, pairs }) {
    const [item, changes, ...answers] = await Promise.all([
      rowIn(config.previews, row),
      changesAt(row, pairs),
      ...arms.map(async (arm) => {
        const [figures, previews] = await Promise.all([
          replicatesIn(figuresOf(arm, measure), row, arm.replicates),
          replicatesIn(arm.previews, row, Math.min(arm.replicates, config.previewedReplicates)),
        ]);
        return { figures, previews };
      }),
    ]);
    return { ...item, row, answers, changes };
  }

  // The record that `evh inspect --json` gives, with the answers of these arms.
  // `standing` adds each arm's figures and flags on the item.
  async function record(row, arms) {
    const most = Math.max(0, ...arms.map((arm) => arm.replicates));
    const names = [...new Set(arms.flatMap((arm) => [answersOf(arm), scoresOf(arm)]))];
    const [item, ...read] = await Promise.all([
      rowIn(config.items, row),
      ...names.map(async (name) => [name, { cells: await replicatesIn(name, row, most), about: (await evh.table(name)).about }]),
    ]);
    const tables = new Map(read);
    const kind = row < config.nNamed ? "named" : "unnamed";
    return {
      ...item,
      item: item.item ?? undefined,
      fields: item.fields ?? {},
      withheld: (await evh.table(config.items)).about[kind],
      standing: new Map(arms.map((one) => [one.arm, tables.get(scoresOf(one)).cells[0][one.arm]?.standing])),
      answers: arms.flatMap((one) => upTo(one.replicates).map((replicate) => {
        const { arm, run } = one;
        const [{ cells: answers }, { cells: scores, about }] = [answersOf(one), scoresOf(one)].map((name) => tables.get(name));
        const [given, { standing, ...scored }] = [answers[replicate][run] ?? {}, scores[replicate][arm] ?? {}];
        const known = Object.entries(scored.scores ?? {}).filter(([, cell]) => cell !== "unknown");
        return {
          rationales: {}, scorer_errors: {}, extracted: {}, usage: {}, ...given, ...scored,
          arm,
          replicate,
          scores: Object.fromEntries(known),
          cut: [...(given.cut ?? []), ...(scored.cut ?? [])],
          withheld: about[kind][arm],
        };
      })),
    };
  }

  function crc32(text) {
    let sum = -1;
    for (const byte of new TextEncoder().encode(text)) {
      sum ^= byte;
      for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return ~sum >>> 0;
  }

  async function rowOfId(id) {
    const buckets = await evh.table(config.ids);
    const { ids = [], rows } = await buckets.row(crc32(id) % buckets.nRows);
    return ids.includes(id) ? rows[ids.indexOf(id)] : undefined;
  }

  // The row that the address names, if there is one. An id typed by hand may hold a plain `+`.
  async function rowOf({ item, row }) {
    if (item !== null) return await rowOfId(item) ?? rowOfId(item.replaceAll(" ", "+"));
    return /^\d+$/.test(row) && row >= 1 && row <= config.nItems ? row - 1 : undefined;
  }

  const idOf = async (row) => (await rowIn(config.items, row)).item;

  return { figuresOf, answersOf, scoresOf, changesAt, brief, record, rowOf, idOf, upTo, crc32 };
})();
