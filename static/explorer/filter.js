// Which rows the explorer's state selects, and in what order.
"use strict";

evh.explorer.select = (() => {
  const { config, data, state: { measures, ofGoal, RUN_FILTERS } } = evh.explorer;
  const column = async (table, ...keys) => (await evh.table(table)).column(...keys);
  // So that 0.3 − 0.1 ties with 0.2.
  const rounded = (value) => Number(value.toPrecision(12));
  let last = { key: null };

  async function shown({ arms, show, measure, pairs }) {
    if (RUN_FILTERS.includes(show)) return evh.explorer.runs.filter(pairs, show);
    if (show === "disagree") {
      const alike = await Promise.all(ofGoal(arms).map((arm) => column(arm.figures, "alike")));
      // An arm that was stopped before an item has -1 there, and disagrees with nobody.
      return (row) => new Set(alike.map((own) => own[row]).filter((first) => first >= 0)).size > 1;
    }
    if (show === "differ") {
      const own = await Promise.all(arms.map((arm) => figures(arm, measure)));
      return (row) => new Set(own.map((figure) => rounded(figure(row))).filter((one) => !Number.isNaN(one))).size > 1;
    }
    if (show === "worse") {
      const sign = measures.get(measure)?.better === "lower" ? -1 : 1;
      const [own, ...others] = await Promise.all(arms.map((arm) => figures(arm, measure)));
      return (row) => others.some((other) => sign * rounded(own(row)) < sign * rounded(other(row)));
    }
    const flags = await Promise.all(arms.map((arm) => column(data.figuresOf(arm, measure), "flags", measure)));
    if (show === "reached") return (row) => !flags.some((own) => own[row] & config.flags.unreached);
    // An arm that a measure has not scored at all lacks every score.
    const none = config.flags.errors;
    return (row) => flags.some((own) => (own[row] ?? none) & config.flags[show]);
  }

  async function figures(arm, measure) {
    const own = await column(data.figuresOf(arm, measure), "figures", measure);
    const cells = own.length ? own : await column(data.figuresOf(arm, measure), "scores", measure);
    return (row) => (typeof cells[row] === "number" ? cells[row] : NaN);
  }

  // Each item's figure for one column less another's. Two runs of an arm differ as "broken" counts it.
  async function sortKeys({ sort, minus, measure }) {
    for (const [before, after, sign] of [[minus, sort, 1], [sort, minus, -1]]) {
      const pair = evh.explorer.runs?.pair(before, after, measure);
      if (pair?.measure !== measure || !(before.label || after.label)) continue;
      const cells = await evh.explorer.runs.differences(pair);
      return data.upTo(config.nItems).map((row) => rounded(sign * (cells[row] ?? NaN)));
    }
    const [own, other] = await Promise.all([sort, minus].map((arm) => (arm ? figures(arm, measure) : () => 0)));
    return data.upTo(config.nItems).map((row) => rounded(own(row) - other(row)));
  }

  async function mistakenRows({ expected, answered }) {
    const table = await evh.table(config.mistakes.table);
    const [labels, answers] = await Promise.all([table.column("expected"), table.column("answered")]);
    const at = labels.findIndex((label, n) => label === expected && answers[n] === answered);
    return at < 0 ? [] : [...(await table.row(at)).rows.rows];
  }

  async function select(state, report) {
    let rows = state.mistake ? await mistakenRows(state.mistake) : data.upTo(config.nItems);
    const selection = { values: [], found: new Map() };
    if (state.show) rows = rows.filter(await shown(state));
    if (state.field) {
      const values = await column(config.fieldValues, state.field);
      selection.values = [...new Set(values)].sort(new Intl.Collator("en", { numeric: true }).compare);
      if (state.value !== null) rows = rows.filter((row) => values[row] === state.value);
    }
    if (evh.folded(state.q).trim()) {
      await evh.need(config.assets.text);
      Object.assign(selection, await evh.explorer.holding(state.q, rows, state.searched, report));
      rows = rows.filter((row) => selection.found.has(row));
    }
    if (state.sort) {
      const keys = await sortKeys(state);
      const direction = state.descending ? -1 : 1;
      // What is unknown goes last, whichever way the rest runs.
      rows.sort((a, b) => Number.isNaN(keys[a]) - Number.isNaN(keys[b]) || direction * (keys[a] - keys[b]) || a - b);
      selection.keys = keys;
    }
    return { ...selection, rows };
  }

  // The last selection is kept, for turning pages and items. A new one stops a search under way.
  return (state, onProgress = () => {}) => {
    const { arms, searched, show, measure, field, value, mistake, q, sort, minus, descending } = state;
    const key = JSON.stringify([arms, searched.length, show, measure, field, value, mistake, q.trim(), sort, minus, descending]);
    if (last.key !== key) {
      const own = last = { key };
      own.selection = select(state, (share) => {
        if (own !== last) throw new Error("The filter has changed.");
        own.onProgress(share);
      });
      own.selection.catch(() => { own.key = null; });
    }
    last.onProgress = onProgress;
    return last.selection;
  };
})();
