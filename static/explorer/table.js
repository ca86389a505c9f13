// Draws a page of the explorer's table: an item a row, an arm a column.
"use strict";

evh.explorer.table = (() => {
  const WORDY = 60;
  const { element } = evh;
  const { config, scores, state: { address, itemAddress, nameOf } } = evh.explorer;
  const text = (said, className = "text") => (said ? element("div", { className, dir: "auto" }, said) : "");

  // A long name wraps at its joints.
  const breakable = (name) => name.split(/(?<=[_/])(?=[^_/])/).flatMap((part) => [part, element("wbr", {})]);

  function answerCell({ figures, previews }, column, changes, state) {
    const { measure } = state;
    const cells = figures.map((own) => own.scores?.[measure]);
    const said = (own) => [text(own.text), text(own.note, "under"), text(own.reasons?.[scores.cellsFrom(measure)], "under")];
    const mark = (cell) => (measure ? scores.mark(scores.cellsFrom(measure), cell) : "");
    const head = (score) => element("div", { className: "verdict" }, score, " ", ...scores.against(column, figures[0].flags?.[measure], changes, state));
    if (cells.length === 1) return [head(mark(cells[0])), ...said(previews[0])];
    const more = cells.length - previews.length;
    return [
      head(measure ? scores.tally(measure, cells, figures[0].figures?.[measure]) : ""),
      ...previews.map((own, at) => element("div", { className: "replicate" }, mark(cells[at]), element("div", {}, ...said(own)))),
      text(more ? `${more} more in the item view` : "", "under"),
    ];
  }

  function sortingHeading(arm, state) {
    const isSorted = state.sort === arm && !state.minus;
    const isLowWorse = evh.explorer.state.measures.get(state.measure)?.better !== "lower";
    // The worst come first, since those are what people look for.
    const order = (isSorted ? state.descending : isLowWorse) ? null : "desc";
    const href = address({ sort: arm.arm, minus: null, order, page: null });
    const name = arm.arm === config.baseline ? `${arm.arm} (baseline)` : nameOf(arm);
    const heading = element("th", { scope: "col" },
      element("a", { href, title: "Sort by this arm's score", id: `sort-${arm.label ? arm.run : config.arms.indexOf(arm)}` }, ...breakable(name)),
      state.showsRuns ? evh.explorer.runViews.under(arm, state) : "",
      element("small", { className: "under" }, scores.heading(state.measure)));
    if (isSorted) heading.ariaSort = state.descending ? "descending" : "ascending";
    return heading;
  }

  // Each column has a heading, and gives its cell's content for a row.
  function columnsOf(state, { keys, found }) {
    const plain = (title, className, content) => ({ title, className, content, heading: element("th", { scope: "col" }, ...breakable(title)) });
    const columns = [];
    if (config.hasInputs) columns.push(plain("Input", "said wide", (one) => [text(one.input)]));
    if (config.hasLabels) columns.push(plain("Reference", "said", (one) => [text(one.label)]));
    if (found.size) {
      columns.push(plain("Match", "said match", ({ row }) => [
        element("div", { className: "text", dir: "auto" }, found.get(row).excerpt.cloneNode(true)),
        text(`in the ${found.get(row).place}`, "under"),
      ]));
    }
    if (state.minus || (state.sort && !state.arms.includes(state.sort))) {
      const isChange = state.pairs.some(({ before, after }) => before === state.minus && after === state.sort) && state.pairs.length === 1;
      const title = isChange ? `Change in ${state.measure}` : state.minus ? `${nameOf(state.sort)} − ${nameOf(state.minus)}` : nameOf(state.sort);
      const sorted = plain(title, "said key", ({ row }) => [
        Number.isNaN(keys[row]) ? "unknown" : (state.minus && keys[row] > 0 ? "+" : "") + scores.number(state.measure, keys[row]),
      ]);
      sorted.heading.ariaSort = state.descending ? "descending" : "ascending";
      columns.push(sorted);
    }
    return columns.concat(state.arms.map((arm, at) => ({
      title: arm.age ? `${arm.age} of ${evh.explorer.runs.about(arm).of.arm}` : arm.arm,
      className: "said",
      heading: sortingHeading(arm, state),
      content: (one) => answerCell(one.answers[at], arm, one.changes, state),
    })));
  }

  function rowOf(one, columns) {
    const link = element("a", { href: itemAddress(one.item, one.row), id: `open-${one.row}`, dir: "auto" }, one.item ?? `Row ${one.row + 1}`);
    const cells = columns.map(({ title, className, content }) => {
      const cell = element("td", { className }, ...content(one));
      // On a phone a row becomes a card, in which each cell carries its column's name.
      if (!className.includes("wide")) cell.dataset.name = title;
      return cell;
    });
    return element("tr", { className: "opens" }, element("th", { scope: "row", className: "id" }, link), ...cells);
  }

  function pager(page, nPages) {
    const turn = (name, to) => element("button", { type: "button", value: to, disabled: to < 1 || to > nPages }, name);
    return element("nav", { className: "pager", ariaLabel: "Pages", hidden: nPages < 2 },
      turn("Previous", page - 1), `Page ${page.toLocaleString("en")} of ${nPages.toLocaleString("en")}`, turn("Next", page + 1));
  }

  return (state, selection, briefs, nPages) => {
    if (!briefs.length) return [];
    const columns = columnsOf(state, selection);
    // Answers that are more than a label get most of the width, in equal parts.
    const isWordy = briefs.some(({ answers }) => answers.some(({ previews }) => previews[0].text?.length > WORDY));
    for (const { heading } of isWordy ? columns.slice(-state.arms.length) : []) {
      heading.style.width = `${Math.min(40 + 8 * state.arms.length, 68) / state.arms.length}%`;
    }
    const hasText = briefs.some(({ answers }) => answers.some(({ previews }) => previews[0].text));
    const table = element("table", { className: hasText ? "items" : "items scores-only" },
      element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Item"), ...columns.map((one) => one.heading))),
      element("tbody", {}, ...briefs.map((one) => rowOf(one, columns))));
    const frame = element("div", { className: "scroll", role: "region", ariaLabel: "Items and answers", tabIndex: 0 }, table);
    return [frame, pager(state.page, nPages)];
  };
})();
