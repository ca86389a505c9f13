// What the explorer shows. All of it is in the address, so that every view can be linked to.
"use strict";

evh.explorer = { config: JSON.parse(document.getElementById("config").textContent) };

evh.explorer.state = (() => {
  const { explorer } = evh;
  const { config } = explorer;
  config.arms = config.arms.map((row) => Object.fromEntries(config.armKeys.map((key, at) => [key, row[at]])));
  const arms = new Map(config.arms.map((one) => [one.arm, one]));
  const measures = new Map(config.measures.map((one) => [one.measure, one]));
  const leftOut = new Map(config.leftOut);
  const FEW_ANSWERS = 12;
  const nAnswers = config.arms.reduce((sum, one) => sum + one.replicates, 0);
  const RUN_FILTERS = ["broken", "fixed", "changed"];
  const SHOWN = new Map([
    ...RUN_FILTERS.map((show) => [show, (_, pairs) => (explorer.runs ? explorer.runs.obstacle(pairs, show) : "no earlier run is here")]),
    ["disagree", () => null],
    ["differ", () => null],
    ["worse", () => null],
    ["regressions", needsBaseline],
    ["improvements", needsBaseline],
    ["failures", (measure) => (measures.get(measure)?.passFail || measures.get(measure)?.of ? null : `${measure} is not a pass or fail measure`)],
    ["mixed", () => null],
    ["errors", () => null],
    ["reached", () => null],
    ["graded", () => (document.querySelector("#show [value=graded]") ? null : "this goal has no corrected measure")],
  ]);

  function needsBaseline() {
    return arms.has(config.baseline) ? null : "there is no baseline with answers";
  }

  const parameters = () => new URLSearchParams(location.hash.slice(1));

  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flag = (name, value) => `${name}${value.startsWith("-") ? "=" : " "}${quoted(value)}`;

  // A column is one of the goal's arms or, with a `label`, an earlier run of one.
  const columnNamed = (name) => arms.get(name) ?? config.arms.find(({ arm, run }) => name === `${arm}@${run}`) ?? explorer.runs?.named(name);
  const nameOf = (column) => column.label ?? column.arm;
  const ofGoal = (columns) => columns.filter((column) => !column.label);

  // Whether `read` must wait for the list of earlier runs.
  function lacksRuns() {
    const given = parameters();
    const namesRun = ["arm", "sort", "minus"].some((key) => given.getAll(key).some((name) => name.includes("@")));
    return Boolean(config.earlier?.table) && !explorer.runs && (namesRun || RUN_FILTERS.includes(given.get("show")));
  }

  // Why there is no column of this name, and a sentence on where else to look.
  function whyAbsent(name) {
    const arm = explorer.runs?.armOfLatest(name) ?? name;
    if (leftOut.has(arm)) return [`The arm “${arm}” has no answers here (${leftOut.get(arm)})`];
    const owner = name.slice(0, Math.max(name.lastIndexOf("@"), 0));
    if (!arms.has(owner) && !leftOut.has(owner)) return [`There is no arm “${name}” here`];
    const where = config.earlier ? `If the project has it, \`${config.command} ${flag("--arm", name)}\` shows it.` : "Earlier runs are shown only on the view that decides.";
    return [`The run “${name}” is not here`, where];
  }

  // `problems` says what the address asks for that is not here.
  function read() {
    const given = parameters();
    const problems = [];
    const known = (name, kind, has, outcome) => {
      if (!name || has(name)) return name || "";
      const [why, more] = kind === "arm" ? whyAbsent(name) : [`There is no ${kind} “${name}” here`];
      problems.push(`${why}, so ${outcome}.${more ? ` ${more}` : ""}`);
      return "";
    };
    const arm = (name, outcome) => columnNamed(known(name, "arm", columnNamed, outcome));

    const named = [...new Set(given.getAll("arm"))];
    const hasAny = named.some(columnNamed);
    const chosen = named.flatMap((name) => arm(name, hasAny ? "it is left out" : "the first few arms are shown instead") ?? []);
    const measure = known(given.get("measure"), "measure", (one) => measures.has(one), `${config.primary} is shown instead`)
      || config.primary;
    const field = known(given.get("field"), "field", (one) => config.fields.includes(one), "items are not filtered by it");
    let show = known(given.get("show"), "filter", (one) => SHOWN.has(one) && (arms.size || config.earlier?.table), "all items are shown");
    let columns = hasAny ? [...new Set(chosen)] : config.first.map((name) => arms.get(name));
    const comparesRuns = RUN_FILTERS.includes(show);
    const runs = (comparesRuns || named.some((name) => name.includes("@"))) && explorer.runs;
    if (runs && comparesRuns && !runs.pairsIn(columns, measure).length) columns = runs.withPartners(columns);
    const pairs = runs ? runs.pairsIn(columns, measure) : [];
    if (runs) problems.push(...runs.notices(columns, pairs, measure));
    const obstacle = show && SHOWN.get(show)(measure, pairs);
    if (obstacle) {
      problems.push(`The filter “${show}” is off, since ${obstacle}.`);
      show = "";
    }
    const by = given.get("by");
    const mistake = by && by === config.mistakes?.arm ? { by, expected: given.get("expected") ?? "", answered: given.get("answered") ?? "" } : null;
    if (by && !mistake) problems.push(`This view has no confusions of “${by}”, so items are not filtered by one.`);
    const sort = arm(given.get("sort"), "items are not sorted by it");
    const minus = sort && arm(given.get("minus"), "items are sorted by one arm's score");
    const isItem = given.has("item") || given.has("row");
    const withRest = isItem && !hasAny && !show && !comparesRuns && nAnswers <= FEW_ANSWERS;
    return {
      // Filters read `arms`. With none chosen, text is sought in all, and an item shows all if they are
      // few and no filter reads only some.
      arms: columns,
      viewed: withRest ? [...new Set([...columns, ...config.arms])] : columns,
      searched: hasAny ? columns : [...new Set([...config.arms, ...columns])],
      hasChoice: hasAny || pairs.length > 0,
      // Each has two runs of one arm, `before` and `after`.
      pairs,
      showsRuns: Boolean(runs),
      isItem,
      show,
      measure,
      field,
      value: field ? given.get("value") : null,
      // One of the recommended arm's confusions.
      mistake,
      q: given.get("q") ?? "",
      sort,
      minus,
      descending: given.get("order") === "desc",
      page: Math.max(parseInt(given.get("page"), 10) || 1, 1),
      item: given.get("item"),
      row: given.get("row"),
      problems,
    };
  }

  // Today's address with these keys set. A key takes a value or a list, and null removes it.
  function address(changes) {
    const given = parameters();
    for (const [key, values] of Object.entries(changes)) {
      given.delete(key);
      for (const value of [values ?? []].flat()) given.append(key, value);
    }
    // A fragment with no `=` is a place on the page, and no state.
    if (!location.hash.includes("=")) given.delete(location.hash.slice(1));
    return `#${given}`;
  }

  // An item that may not be named is known by its row.
  const itemAddress = (item, row) => address(item == null ? { item: null, row: row + 1 } : { item, row: null });

  return { read, address, itemAddress, measures, nameOf, ofGoal, flag, lacksRuns, RUN_FILTERS };
})();
