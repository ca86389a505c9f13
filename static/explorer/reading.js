// One item on show: loads its record for the item view, and knows its place among those that match.
"use strict";

evh.explorer.reading = (() => {
  const { element, explorer } = evh;
  const { config, data, scores, state: { address, flag, measures, nameOf } } = explorer;
  const byId = (id) => document.getElementById(id);
  const count = (n) => n.toLocaleString("en");

  function contextOf(state, record, changes) {
    const column = (name) => state.viewed.find(({ arm }) => arm === name);
    // Earlier runs are printed only if they are named.
    const named = state.viewed.some(({ label }) => label) ? state.viewed.map(({ arm }) => arm) : [];
    const command = (arm) => [config.command, flag("--item", record.item), ...(arm ? [arm] : named).map((one) => flag("--arm", one))].join(" ");
    const pair = changes.find(({ outcome }) => outcome && outcome === state.show) ?? changes.find(({ isChanged }) => isChanged) ?? changes[0];
    return {
      baseline: config.baseline,
      measure: scores.cellsFrom(state.measure),
      measures,
      mark: (measure, cell, precision = measures.get(measure)?.ranking ? 4 : 6) => scores.mark(measure, cell, precision),
      tally: (measure, cells, arm) => scores.tally(measure, cells, record.standing.get(arm)?.figures?.[measure]),
      versus: (arm) => scores.against(column(arm), record.standing.get(arm)?.flags?.[state.measure], changes, state).flatMap((one) => [" ", one]),
      nameOf: (arm) => nameOf(column(arm)),
      under: (arm) => state.showsRuns && explorer.runViews.under(column(arm), state),
      pair: pair && [pair.before.arm, pair.after.arm],
      withheld: (category) => config.withheld[category],
      command: config.goal === null ? () => `${config.command} --json` : command,
    };
  }

  // How the arms that are not on show did here. A click adds one.
  function otherArms({ viewed, measure }, byArm, context) {
    const names = viewed.map(({ arm }) => arm);
    const lines = [...byArm].filter(([arm]) => !names.includes(arm)).map(([arm, answers]) => {
      const cells = answers.map((answer) => answer.scores[context.measure]);
      const score = measure && (cells.length > 1 ? context.tally(measure, cells, arm) : scores.mark(context.measure, cells[0]));
      return element("li", {}, element("a", { href: address({ arm: [...names, arm] }) }, arm), " ", score);
    });
    if (!lines.length) return "";
    return element("details", { className: "other-arms", open: document.querySelector(".other-arms")?.open },
      element("summary", {}, `${count(lines.length)} more ${lines.length > 1 ? "arms" : "arm"}, not shown`),
      element("ul", { className: "columns" }, ...lines));
  }

  // Gives the heading and the content for the item that the address names, and its row if it is here.
  async function load(state) {
    const row = await data.rowOf(state);
    if (row === undefined) {
      const asked = state.item === null ? `row ${state.row}` : `item “${state.item}” that may be shown`;
      const elsewhere = byId("boards") ? " One of the other views above may hold it." : "";
      const notice = element("p", { className: "notice", role: "alert" }, `The dataset ${config.dataset} has no ${asked}.${elsewhere}`);
      return { name: "No such item", content: () => [notice] };
    }
    const [record, changes] = await Promise.all([data.record(row, [...new Set([...config.arms, ...state.viewed])]), data.changesAt(row, state.pairs)]);
    const byArm = Map.groupBy(record.answers, (answer) => answer.arm);
    const answers = state.viewed.flatMap(({ arm }) => byArm.get(arm));
    const context = contextOf(state, record, changes);
    const content = () => [otherArms(state, byArm, context), evh.itemView({ ...record, answers }, context)];
    return { row, name: record.item ?? `Row ${row + 1}`, content, command: record.item !== undefined && context.command() };
  }

  // The rows before and after this one in the selection, even if it is no part of it.
  function placeOf(row, { rows }, state) {
    const at = rows.indexOf(row);
    if (at >= 0) return { at, before: rows[at - 1], after: rows[at + 1] };
    if (state.sort) return { at, after: rows[0] };
    return { at, before: rows.findLast((one) => one < row), after: rows.find((one) => one > row) };
  }

  function showPlace(row, selection, state) {
    const { at, before, after } = placeOf(row, selection, state);
    const total = `${count(selection.rows.length)}${selection.rows.length < config.nItems ? " matching" : ""}`;
    byId("position").textContent = at < 0 ? `Not among the ${total}` : `Item ${count(at + 1)} of ${total}`;
    byId("previous").ariaDisabled = String(before === undefined);
    byId("next").ariaDisabled = String(after === undefined);
    const page = at < config.pageRows ? null : Math.floor(at / config.pageRows) + 1;
    byId("close").href = address({ item: null, row: null, page });
  }

  return { load, placeOf, showPlace };
})();
