// The item explorer. Its whole state is in the address, and data is loaded only as a view needs it.
"use strict";

(() => {
  const PAGE_ROWS = 50;
  const LONG = 400;
  const WIN = "2", LOSS = "3";
  const ID = 0, INPUT = 1, LABEL = 2, FIRST_FIELD = 5;

  const { element } = evh;
  const byId = (id) => document.getElementById(id);
  const config = JSON.parse(byId("config").textContent);
  const load = (path) => evh.load(path, config.version);
  const chunkOf = (row) => Math.floor(row / config.chunkRows);
  const count = (n) => n.toLocaleString("en");
  let latest = 0;

  function readState() {
    const given = new URLSearchParams(location.hash.slice(1));
    const named = (names) => names.flatMap((name) => config.arms.filter(({ arm }) => arm === name));
    const arms = named(given.getAll("arm"));
    const field = config.fields.includes(given.get("field")) ? given.get("field") : "";
    return {
      arms: arms.length ? arms : named(config.first),
      show: given.get("show") ?? "",
      measure: Object.hasOwn(config.measures, given.get("measure")) ? given.get("measure") : config.primary,
      field,
      value: field ? given.get("value") : null,
      q: given.get("q") ?? "",
      page: Math.max(parseInt(given.get("page"), 10) || 1, 1),
    };
  }

  function change(changes, { keepHistory = true } = {}) {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const [key, values] of Object.entries({ page: [], ...changes })) {
      given.delete(key);
      for (const value of values) given.append(key, value);
    }
    history[keepHistory ? "pushState" : "replaceState"](null, "", `#${given}`);
    show();
  }

  // Loads the chunks that hold these rows, and gives a function from a row to its entries.
  async function reader(folder, rows, replicates = 1) {
    const numbers = folder ? [...new Set(rows.map(chunkOf))] : [];
    const chunks = new Map(await Promise.all(numbers.map(async (n) => [n, await load(`${folder}/${n}.js`)])));
    return (row) => Array.from({ length: replicates }, (_, r) => chunks.get(chunkOf(row))?.[(row % config.chunkRows) * replicates + r]);
  }

  const named = (rows) => rows.filter((row) => row < config.nNamed);

  async function scoresOf(arm, measure) {
    const { scores, versus, lacking, same } = await load(arm.scores);
    const cells = (row) => scores[measure]?.slice(row * arm.replicates, (row + 1) * arm.replicates) ?? [];
    return { cells, versus: versus[measure] ?? "", lacking: new Set(lacking[measure]), same };
  }

  async function matching(state) {
    const arms = await Promise.all(state.arms.map((arm) => scoresOf(arm, state.measure)));
    const anyCell = (test) => (row) => arms.some((arm) => arm.cells(row).some(test));
    const tests = new Map([
      ["disagree", (row) => arms.some((arm) => arm.same[row] !== arms[0].same[row])],
      ["regressions", (row) => arms.some((arm) => arm.versus[row] === LOSS)],
      ["improvements", (row) => arms.some((arm) => arm.versus[row] === WIN)],
      ["failures", anyCell((cell) => mark(cell, state.measure)[0] === "fail")],
      ["errors", (row) => arms.some((arm) => arm.lacking.has(row))],
    ]);
    const every = Array.from({ length: config.nItems }, (_, row) => row);
    let rows = tests.has(state.show) ? every.filter(tests.get(state.show)) : every;
    let values = [];
    if (state.field) {
      const item = await reader(config.items, every);
      const valueOf = (row) => item(row)[0][FIRST_FIELD + config.fields.indexOf(state.field)];
      values = [...new Set(every.map(valueOf))].sort();
      if (state.value !== null) rows = rows.filter((row) => valueOf(row) === state.value);
    }
    if (state.q) {
      rows = named(rows);
      const texts = await Promise.all([reader(config.items, rows), ...state.arms.map((arm) => reader(arm.outputs, rows, arm.replicates))]);
      const wanted = evh.folded(state.q);
      rows = rows.filter((row) => evh.folded(texts.map((read) => read(row).flat().join("\n")).join("\n")).includes(wanted));
    }
    return { rows, values };
  }

  async function entriesOf(state, rows) {
    const item = await reader(config.items, rows);
    const arms = await Promise.all(state.arms.map(async (arm) => ({
      scores: await scoresOf(arm, state.measure),
      outputs: await reader(arm.outputs, named(rows), arm.replicates),
      notes: await reader(arm.notes, named(rows), arm.replicates),
    })));
    return rows.map((row) => ({
      id: item(row)[0][ID] || `Row ${row + 1}`,
      cells: item(row)[0],
      answers: arms.map(({ scores, outputs, notes }) => outputs(row).map((output, r) => ({ output, score: scores.cells(row)[r], notes: notes(row)[r] ?? [] }))),
    }));
  }

  function mark(cell, measure) {
    if (typeof cell !== "number") return ["gap", config.gaps[cell] ?? ""];
    const { passFail, better } = config.measures[measure];
    if (!passFail) return ["value", String(Number(cell.toPrecision(4)))];
    return (cell === 1) === (better === "higher") ? ["pass", "✓ pass"] : ["fail", "✗ fail"];
  }

  function said(text = "") {
    if (text.length <= LONG) return [text];
    return [text.slice(0, LONG), element("details", {}, element("summary", {}, "The rest"), text.slice(LONG))];
  }

  function answerCell(replicates, measure) {
    return element("td", { className: "said" }, ...replicates.map(({ output, score, notes }) => {
      const [kind, text] = mark(score, measure);
      const under = notes.map((note) => element("small", { className: "under" }, ...said(note)));
      return element("div", { className: "replicate" }, element("span", { className: `score ${kind}` }, text), ...said(output), ...under);
    }));
  }

  function draw(state, entries, nPages) {
    const shown = [["Input", INPUT, config.hasInputs, "said wide"], ["Reference", LABEL, config.hasLabels, "said"]].filter((column) => column[2]);
    const titles = ["Item", ...shown.map(([title]) => title), ...state.arms.map(({ arm }) => (arm === config.baseline ? `${arm} (baseline)` : arm))];
    const rows = entries.map(({ id, cells, answers }) => element("tr", {},
      element("th", { scope: "row", className: "id" }, id),
      ...shown.map(([, at, , className]) => element("td", { className }, ...said(cells[at]))),
      ...answers.map((replicates) => answerCell(replicates, state.measure))));
    // On a phone a row becomes a card, in which each cell carries its column's name.
    for (const { cells } of rows) for (const cell of [...cells].slice(1 + config.hasInputs)) cell.dataset.name = titles[cell.cellIndex];
    const head = element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title))));
    const table = byId("results").querySelector("table");
    table.replaceChildren(head, element("tbody", {}, ...rows));
    table.parentElement.hidden = !rows.length;
    const turn = (text, page) => element("button", {
      type: "button",
      disabled: page < 1 || page > nPages,
      onclick: () => {
        change({ page: [page] });
        table.parentElement.focus();
        byId("status").scrollIntoView();
      },
    }, text);
    const pager = element("nav", { className: "pager", ariaLabel: "Pages", hidden: nPages < 2 },
      turn("Previous", state.page - 1), `Page ${count(state.page)} of ${count(nPages)}`, turn("Next", state.page + 1));
    byId("results").replaceChildren(table.parentElement, pager);
  }

  function setControls(state, values = []) {
    for (const key of ["show", "measure", "field"]) byId(key).value = state[key];
    if (document.activeElement !== byId("q")) byId("q").value = state.q;
    byId("value").parentElement.hidden = !state.field;
    const offered = [...new Set([...values.slice(0, 500), ...(state.value === null ? [] : [state.value])])];
    byId("value").replaceChildren(new Option("any"), ...offered.map((value) => new Option(value.slice(0, 80) || "(none)", value)));
    byId("value").selectedIndex = offered.indexOf(state.value) + 1;
    for (const box of byId("arms").querySelectorAll("input")) box.checked = state.arms.some(({ arm }) => arm === box.value);
    byId("arms").previousElementSibling.textContent = `Arms: ${state.arms.length} of ${config.arms.length}`;
    byId("show").querySelector("[value=failures]").disabled = !config.measures[state.measure]?.passFail;
  }

  async function show() {
    const turn = ++latest;
    const state = readState();
    byId("results").ariaBusy = "true";
    try {
      const { rows, values } = await matching(state);
      const nPages = Math.max(Math.ceil(rows.length / PAGE_ROWS), 1);
      state.page = Math.min(state.page, nPages);
      const entries = await entriesOf(state, rows.slice((state.page - 1) * PAGE_ROWS, state.page * PAGE_ROWS));
      if (turn !== latest) return;
      setControls(state, values);
      draw(state, entries, nPages);
      const hint = state.show === "disagree" && state.arms.length < 2 ? " Choose a second arm to disagree with." : "";
      byId("status").textContent = `${count(rows.length)} of ${count(config.nItems)} items match.${hint}`;
    } catch (error) {
      byId("status").textContent = error.message;
    }
    if (turn === latest) byId("results").ariaBusy = "false";
  }

  // An apostrophe keeps a spreadsheet from reading text as a formula, wherever a cell could start.
  function csvCell(value = "") {
    if (typeof value === "number") return String(value);
    return `"${value.replace(/(^\s*|[;\t\r\n]"*)(?=[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
  }

  async function download() {
    const state = readState();
    const entries = await entriesOf(state, (await matching(state)).rows);
    const lines = entries.flatMap(({ id, cells, answers }) => answers.flatMap((replicates, a) =>
      replicates.map(({ output, score }, r) => [id, cells[INPUT], cells[LABEL], state.arms[a].arm, r, output, score])));
    const text = [["item", "input", "reference", "arm", "replicate", "output", state.measure], ...lines].map((line) => line.map(csvCell).join(",")).join("\r\n");
    const href = URL.createObjectURL(new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" }));
    element("a", { href, download: "items.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  const given = (control) => (control.value ? [control.value] : []);
  byId("arms").append(...config.arms.map(({ arm }) => element("label", {}, element("input", { type: "checkbox", value: arm }), arm)));
  byId("arms").onchange = () => change({ arm: [...byId("arms").querySelectorAll(":checked")].map((box) => box.value) });
  byId("all-arms").onclick = () => change({ arm: config.arms.map(({ arm }) => arm) });
  byId("first-arms").onclick = () => change({ arm: [] });
  byId("show").onchange = ({ target }) => change({ show: given(target) });
  byId("measure").onchange = ({ target }) => change({ measure: given(target) });
  byId("field").onchange = ({ target }) => change({ field: given(target), value: [] });
  byId("value").onchange = ({ target }) => change({ value: target.selectedIndex ? [target.value] : [] });
  byId("download").onclick = download;
  let typing;
  byId("q").oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => change({ q: given(target) }, { keepHistory: false }), 150);
  };
  const picker = byId("arms").parentElement;
  addEventListener("click", ({ target }) => picker.open &&= picker.contains(target));
  picker.onkeydown = ({ key }) => { if (key === "Escape") picker.open = false; };
  addEventListener("popstate", show);

  // The page arrives with its first rows, so a first view loads no data.
  if (location.hash.includes("=")) show();
  else setControls(readState());
})();
