// Scores in words. Colour never carries a meaning alone.
"use strict";

evh.explorer.scores = (() => {
  const { config, state } = evh.explorer;
  const badge = (kind, text) => evh.element("span", { className: `score ${kind}` }, text);
  const isNumber = (cell) => typeof cell === "number";
  const passes = (measure, cell) => (cell === 1) === (state.measures.get(measure).better === "higher");

  // A pass^k has a figure for each item. Its replicates pass or fail the measure that it is `of`.
  const cellsFrom = (measure) => state.measures.get(measure)?.of ?? measure;

  function number(measure, value, precision = 4) {
    const size = Math.abs(value);
    const digits = String(size >= 10 ** (precision - 1) ? Math.round(size) : Number(size.toPrecision(precision)));
    const { unit } = state.measures.get(measure) ?? {};
    return (value < 0 ? "−" : "") + ({ usd: `$${digits}`, ms: `${digits} ms` }[unit] ?? digits);
  }

  // A bar for where a score is in its measure's range, so that many can be scanned.
  function metered(score, measure, value) {
    const [low, high] = state.measures.get(measure)?.range ?? [];
    if (!(high > low)) return score;
    score.classList.add("metered");
    score.style.setProperty("--share", (value - low) / (high - low));
    return score;
  }

  // A cell is a number, or the name of the reason why there is none.
  function mark(measure, cell, precision) {
    if (!isNumber(cell)) return badge("gap", config.gaps[cell] ?? "not scored");
    if (config.ranks.includes(measure)) return badge("value", `rank ${cell}`);
    // A scorer may have given an earlier run a number, where it gives the goal's arms only true or false.
    if (!state.measures.get(measure)?.passFail || (cell !== 0 && cell !== 1)) return metered(badge("value", number(measure, cell, precision)), measure, cell);
    return passes(measure, cell) ? badge("pass", "✓ pass") : badge("fail", "✗ fail");
  }

  // One arm's replicates on one item: "1 of 3 passed". Those with no score are counted by reason.
  // `figure` is what the goal ranks and sorts by, in which a failed call counts as worst.
  function tally(measure, cells, figure) {
    if (cellsFrom(measure) !== measure) {
      const counted = tally(cellsFrom(measure), cells);
      counted.append(`; ${measure} ${isNumber(figure) ? number(measure, figure) : "missing"}`);
      return counted;
    }
    const numbers = cells.filter(isNumber);
    const gaps = [...Map.groupBy(cells.filter((cell) => !isNumber(cell)), (cell) => config.gaps[cell] ?? "not scored")];
    const rest = gaps.map(([words, own]) => `${words} in ${own.length} of ${cells.length}`);
    if (!numbers.length) return badge("gap", rest.join(", "));
    if (!state.measures.get(measure)?.passFail) {
      const mean = number(measure, numbers.reduce((sum, one) => sum + one) / numbers.length);
      const counted = isNumber(figure) && number(measure, figure);
      return badge("value", [`mean ${mean}`, ...rest].join(", ") + (rest.length && counted && counted !== mean ? `; counts as ${counted}` : ""));
    }
    const n = numbers.filter((cell) => passes(measure, cell)).length;
    const [kind, sign] = n === cells.length ? ["pass", "✓"] : n ? ["mixed", "◐"] : ["fail", "✗"];
    return badge(kind, [`${sign} ${n} of ${cells.length} passed`, ...rest].join(", "));
  }

  function versus(flags = 0) {
    const [kind, words] = flags & config.flags.improvements ? ["pass", "▲ better"] : ["fail", "▼ worse"];
    const differs = flags & (config.flags.improvements | config.flags.regressions);
    return differs ? evh.element("span", { className: `versus ${kind}` }, `${words} than baseline`) : "";
  }

  // What a column's verdict is set against: the run before it, the baseline, or both.
  function against(column, flags, changes, { arms, show }) {
    const isPaired = changes.some(({ after }) => after === column);
    const isBaselineMeant = ["regressions", "improvements"].includes(show) || arms.some(({ arm }) => arm === config.baseline);
    return [...(isPaired ? evh.explorer.runViews.marks(column, changes) : []), isPaired && !isBaselineMeant ? "" : versus(flags)];
  }

  function heading(measure) {
    const { passFail, better } = state.measures.get(measure) ?? { passFail: true };
    return passFail ? measure : `${measure}, ${better} is better`;
  }

  return { cellsFrom, mark, tally, against, number, heading };
})();
