// The item explorer: shows the table or one item, as the address says.
"use strict";

(() => {
  const KEYS_OF_LINKS = {
    "#results tbody th a": ["item", "row"],
    "#results thead th > a": ["sort", "minus", "order", "page"],
    ".other-arms a": ["arm"],
  };
  const { element, explorer, need } = evh;
  // site.js reports a script that did not arrive.
  if (!["state", "scores", "data", "select", "table", "controls"].every((part) => explorer?.[part]) || !evh.table) return;
  const { config, controls, data, state: { read, address, itemAddress, lacksRuns, ofGoal } } = explorer;
  const byId = (id) => document.getElementById(id);
  const count = (n) => n.toLocaleString("en");
  const [results, view, status] = ["results", "item-view", "status"].map(byId);
  const title = document.title;
  const footerCommand = [...document.querySelectorAll("footer code")].find((code) => code.textContent === config.command);
  let latest = 0;
  let openRow = null;
  // The row to go back to in the table. After quick steps, its item may never have been on show.
  let returnRow = null;
  let stepping = Promise.resolve();

  function go(to, { replace = false } = {}) {
    history[replace ? "replaceState" : "pushState"](null, "", to);
    return show();
  }

  const change = (changes, how) => go(address({ page: null, ...changes }), how);

  let loadingRuns = null;
  function needRuns() {
    loadingRuns ??= Promise.all([need(config.assets.runs), evh.table(config.earlier.table)]).then(async () => {
      explorer.runs = await explorer.loadRuns();
      explorer.runViews.fillPicker(change);
      explorer.runViews.set(read());
    });
    loadingRuns.catch(() => { loadingRuns = null; });
    return loadingRuns;
  }

  // What stays on show while the next view loads must lead on from the new address.
  function relink() {
    for (const [links, keys] of Object.entries(KEYS_OF_LINKS)) {
      for (const link of document.querySelectorAll(links)) {
        const own = new URLSearchParams(link.hash.slice(1));
        link.href = address(Object.fromEntries(keys.map((key) => [key, own.getAll(key)])));
      }
    }
  }

  function progress(where, words, share) {
    // A screen reader hears the words once, and not each step.
    if (where.firstChild?.data !== words) where.replaceChildren(words, element("progress", { ariaLabel: words }), element("span", { ariaHidden: "true" }));
    where.children[0].value = share;
    where.children[1].textContent = ` ${Math.floor(100 * share)}%`;
  }

  function statusOf(state, { rows, isCut }) {
    const sentences = [`${count(rows.length)} of ${count(config.nItems)} items match.`];
    const compared = state.show === "disagree" ? ofGoal(state.arms) : state.arms;
    if (["disagree", "differ", "worse"].includes(state.show) && compared.length < 2) sentences.push("Choose a second arm to compare with.");
    if (["disagree", "regressions", "improvements"].includes(state.show) && state.arms.some(({ label }) => label)) {
      sentences.push("Earlier runs take no part in this filter.");
    }
    if (["regressions", "improvements"].includes(state.show) && ofGoal(state.arms).every(({ arm }) => arm === config.baseline)) {
      sentences.push("Choose an arm other than the baseline.");
    }
    if (state.show === "mixed" && state.arms.every((arm) => arm.replicates < 2)) sentences.push("These arms answered each item once.");
    if (state.q.trim() && ofGoal(state.searched).length < config.arms.length) sentences.push("Only the chosen arms’ answers were searched.");
    if (state.q.trim() && config.withholds) sentences.push("Text that the site withholds was not searched.");
    if (isCut) sentences.push("Some values are too long for this site, and were searched only up to their cut.");
    return sentences.join(" ");
  }

  function explain(state) {
    const withCode = (words) => words.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
    byId("problems").replaceChildren(...state.problems.map((one) => element("p", { className: "notice" }, ...withCode(one))));
    byId("meaning").textContent = byId("show").selectedOptions[0]?.title ?? "";
    if (state.mistake) {
      const { by, expected, answered } = state.mistake;
      const said = (text) => element("bdi", {}, `“${text}”`);
      const href = address({ by: null, expected: null, answered: null, page: null });
      byId("meaning").append(" Only items where ", said(expected), ` was expected and ${by} `,
        ...(answered ? ["answered ", said(answered)] : ["gave no output"]), ". ", element("a", { href }, "Drop this filter"));
    }
    for (const link of document.querySelectorAll("#boards a")) link.hash = address({ page: null, row: null });
  }

  // The table scrolls inside a frame only if it is too wide for the page.
  function fit() {
    const frame = results.querySelector(".scroll");
    frame?.classList.remove("framed");
    frame?.classList.toggle("framed", frame.firstElementChild.offsetWidth > frame.clientWidth + 1);
  }

  async function showTable(state, isCurrent) {
    const from = returnRow;
    status.textContent = "Loading…";
    const selection = await explorer.select(state, (share) => isCurrent() && progress(status, "Searching whole text ", share));
    const nPages = Math.max(Math.ceil(selection.rows.length / config.pageRows), 1);
    state.page = Math.min(state.page, nPages);
    const rows = selection.rows.slice((state.page - 1) * config.pageRows, state.page * config.pageRows);
    const briefs = await Promise.all(rows.map((row) => data.brief(row, state)));
    if (!isCurrent()) return;
    const [focused, left] = [document.activeElement, results.querySelector(".scroll")?.scrollLeft ?? 0];
    controls.set(state, selection.values);
    results.replaceChildren(...explorer.table(state, selection, briefs, nPages));
    status.textContent = statusOf(state, selection);
    fit();
    results.querySelector(".scroll")?.scrollTo({ left });
    openRow = returnRow = null;
    if (from !== null) (byId(`open-${from}`) ?? results.querySelector("a"))?.focus();
    else if (!focused.isConnected) {
      const isSame = (link) => (focused.id ? link.id === focused.id : link.href === focused.href);
      [...results.querySelectorAll("a")].find(isSame)?.focus({ preventScroll: true });
    }
  }

  async function showItem(state, isCurrent) {
    awaitItem();
    await need(config.assets.item);
    const { row, name, content, command } = await explorer.reading.load(state);
    if (!isCurrent()) return;
    byId("item-name").textContent = name;
    byId("position").textContent = "";
    if (command) footerCommand?.replaceChildren(command);
    document.title = `${name} · ${title}`;
    byId("item").replaceChildren(...content());
    view.ariaBusy = "false";
    if (row !== openRow) scrollTo(0, 0);
    const hasLostFocus = document.activeElement === document.body || !document.activeElement.checkVisibility();
    if (openRow === null || hasLostFocus) byId("item-name").focus({ preventScroll: true });
    openRow = returnRow = row ?? null;
    if (row === undefined) return;
    const selection = await explorer.select(state, (share) => isCurrent() && progress(byId("position"), "Filtering ", share));
    if (isCurrent()) explorer.reading.showPlace(row, selection, state);
  }

  function awaitItem() {
    byId("item-name").textContent = "Loading…";
    byId("position").textContent = "";
    view.ariaBusy = "true";
  }

  // Until it is known which runs the address names, some controls would act on the wrong columns. On
  // opening, none is set yet. Later, the one in use must keep the focus.
  function holdControls(isHeld) {
    const ofColumns = [byId("table-tools"), ...controls.pickers, byId("sort").parentElement, byId("minus").parentElement];
    for (const part of isHeld && latest > 1 ? ofColumns : [...byId("filters").children, ...ofColumns]) part.inert = isHeld;
  }

  async function show() {
    const turn = ++latest;
    const isCurrent = () => turn === latest;
    let state = read();
    const { isItem } = state;
    const target = isItem ? view : results;
    document.documentElement.classList.toggle("reading", isItem);
    view.hidden = !isItem;
    (isItem ? results : byId("item")).replaceChildren();
    relink();
    const home = byId(isItem ? "item-tools" : "table-tools");
    if (controls.pickers[0].parentElement !== home) home.prepend(...controls.pickers);
    document.title = title;
    footerCommand?.replaceChildren(config.command);
    byId("close").href = address({ item: null, row: null });
    target.ariaBusy = "true";
    holdControls(lacksRuns());
    try {
      if (lacksRuns()) {
        byId("problems").replaceChildren();
        if (isItem) awaitItem();
        else status.textContent = "Loading…";
        await needRuns();
        if (!isCurrent()) return;
        state = read();
        holdControls(false);
      }
      controls.set(state);
      explain(state);
      await (isItem ? showItem : showTable)(state, isCurrent);
    } catch (error) {
      if (isCurrent()) fail(error, isItem);
    }
    if (isCurrent()) target.ariaBusy = "false";
  }

  // What was on show belongs to another address, so it goes.
  function fail(error, isItem) {
    const again = element("button", { type: "button", onclick: show }, "Try again");
    byId("position").textContent = "";
    (isItem ? view : results).ariaBusy = "false";
    if (isItem) {
      byId("item-name").textContent = "Not loaded";
      byId("item").replaceChildren(element("p", { className: "notice", role: "alert" }, error.message, " ", again));
    } else {
      status.textContent = error.message;
      results.replaceChildren(again);
    }
  }

  // Keys pressed faster than items load are taken in turn.
  function step(direction) {
    stepping = stepping.then(async () => {
      if (lacksRuns()) await needRuns();
      const state = read();
      const [row, selection] = await Promise.all([data.rowOf(state), explorer.select(state), need(config.assets.item)]);
      const to = row === undefined ? undefined : explorer.reading.placeOf(row, selection, state)[direction];
      if (to === undefined || view.hidden) return;
      awaitItem();
      const id = await data.idOf(to);
      if (view.hidden) return;
      go(itemAddress(id, to), { replace: true });
      returnRow = to;
      explorer.reading.showPlace(to, selection, state);
    }).catch((error) => fail(error, !view.hidden));
  }

  function moveFocus(by) {
    const links = [...results.querySelectorAll("tbody th a")];
    const at = links.indexOf(document.activeElement);
    links[at < 0 ? 0 : at + by]?.focus();
  }

  async function download() {
    const state = read();
    const button = byId("download");
    button.disabled = true;
    explain(state);
    try {
      const [{ rows }] = await Promise.all([explorer.select(state), need(config.assets.download)]);
      await explorer.download(state, rows, (share) => { button.textContent = `Reading ${Math.floor(100 * share)}%`; });
    } catch (error) {
      byId("problems").append(element("p", { className: "notice" }, `Nothing was downloaded. ${error.message}`));
    }
    Object.assign(button, { disabled: false, textContent: "Download CSV" });
  }

  // The page came with the first rows, unfiltered, and links to pages that have no filters.
  if (document.documentElement.classList.contains("has-state")) results.replaceChildren();
  results.querySelector(".pager")?.remove();
  controls.listen(change, needRuns);
  byId("download").onclick = download;
  byId("previous").onclick = () => step("before");
  byId("next").onclick = () => step("after");
  results.onclick = async ({ target }) => {
    if (!target.closest("a") && !String(getSelection())) target.closest("tbody tr")?.querySelector("a").click();
    if (!target.closest(".pager button")) return;
    await go(address({ page: target.value }));
    results.querySelector(".scroll")?.focus({ preventScroll: true });
    status.scrollIntoView();
  };
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.("input:not([type=checkbox], [type=radio]), select, textarea")) return;
    const by = { j: 1, k: -1 }[event.key];
    if (by && view.hidden) moveFocus(by);
    else if (by) step(by > 0 ? "after" : "before");
    else if (event.key === "Escape" && !view.hidden && !event.target.closest?.(".search")) byId("close").click();
  });
  addEventListener("resize", fit);
  addEventListener("hashchange", () => {
    controls.forget();
    show();
  });
  show();
})();
