// Groups, filters and sorts all the datasets, whichever page of their list is open. The choice is kept in the address.
"use strict";

(() => {
  const table = document.querySelector("main table");
  if (!table) return;
  const [PAGE_ROWS, MOST_TAGS, LONGEST_TAG, MORE] = [100, 12, 120, "…"];
  const { element } = evh;
  const menus = { group: document.getElementById("group"), tag: document.getElementById("tag") };
  const problems = document.getElementById("tag-problems");
  const [ownRows, ownPagers] = [[...table.tBodies], document.querySelectorAll("main .pager")];
  const [status, pager] = [element("p", { role: "status" }), element("nav", { className: "pager", ariaLabel: "Pages of the chosen datasets", hidden: true })];
  problems.after(status);
  table.parentElement.after(pager);

  const n = (number) => number.toLocaleString("en-US");
  const count = (number, noun) => `${n(number)} ${noun}${number === 1 ? "" : "s"}`;
  const link = (path, text) => element("a", { href: evh.root + path }, text);
  const notice = (text) => element("p", { className: "notice" }, `${text} `, element("a", { href: "#" }, "Show all datasets"));
  const stateNow = () => new URLSearchParams(location.hash.slice(1));
  const address = (changes) => `#${new URLSearchParams(Object.entries({ ...Object.fromEntries(stateNow()), ...changes }).filter(([, value]) => value))}`;
  // These files have one address in every build, so they are asked for past any cache.
  const read = async (name) => (await evh.script(`${evh.root}search/${name}.js?at=${Date.now()}`)).data;
  const loaded = new Map();

  function offer(menu, choices, nMore = 0) {
    const options = choices.sort(([a], [b]) => evh.inOrder(a, b)).map(([text, number]) => new Option(`${brief(text)} (${n(number)})`, text));
    menu.replaceChildren(menu.options[0], ...options, ...(nMore ? [new Option(`List ${n(nMore)} more…`, MORE)] : []));
  }

  function tally(texts) {
    const counts = new Map();
    for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
    return [...counts];
  }

  const offered = () => evh.remembered(loaded, "tags", async () => {
    const found = await read("tags");
    for (const [name, menu] of Object.entries(menus)) offer(menu, found[name].offered, found[name].nMore);
    document.getElementById("tag-controls").hidden = menus.tag.options.length < 2;
  });

  const allDatasets = () => evh.remembered(loaded, "datasets", async () => {
    const [{ tags, rows }] = await Promise.all([read("datasets"), offered()]);
    const all = rows.map(([name, path, nItems, hiding, origin, own]) => ({
      name, nItems, hiding, origin,
      path: path || `datasets/${name}.html`,
      tags: new Map(own.map((at) => tags[at])),
      pairs: own.map((at) => tags[at].join("=")),
    }));
    const part = (one) => (typeof one === "string" ? { name: one } : all[one] ?? { name: one[0], path: `${one[1]}#${encodeURIComponent(one[0])}` });
    for (const one of all) one.origin = one.origin.map(part);
    offer(menus.group, tally(all.flatMap(({ tags: own }) => [...own.keys()])));
    offer(menus.tag, tally(all.flatMap(({ pairs }) => pairs)));
    return all;
  });

  function brief(text) {
    const letters = [...text];
    return letters.length > LONGEST_TAG ? `${letters.slice(0, 59).join("")}…${letters.slice(-60).join("")}` : text;
  }

  function row({ name, path, nItems, hiding, origin, pairs }) {
    const badges = pairs.slice(0, MOST_TAGS).flatMap((pair) => [element("span", { className: "badge" }, brief(pair)), " "]);
    return element("tr", {},
      element("th", { scope: "row" }, link(path, name), " ", hiding && element("span", { className: "badge warn" }, hiding)),
      element("td", { className: "num" }, n(nItems)),
      element("td", { className: "text" }, ...origin.map((one) => (one.path ? link(one.path, one.name) : one.name))),
      element("td", { className: "tags" }, ...badges, pairs.length > MOST_TAGS ? link(path, count(pairs.length - MOST_TAGS, "more tag")) : ""));
  }

  // The order that the table's arrow shows.
  function byColumn() {
    const heading = table.querySelector("th[aria-sort]");
    if (!heading) return () => 0;
    const key = [(one) => one.name, (one) => `${one.nItems}`, (one) => one.origin.map(({ name }) => name).join(""), (one) => one.pairs.join(" ")][heading.cellIndex];
    return (a, b) => (heading.getAttribute("aria-sort") === "ascending" ? 1 : -1) * evh.inOrder(key(a), key(b));
  }

  function draw(all, key, pair, asked) {
    const title = ({ tags }) => (!key ? "" : tags.has(key) ? `${key}: ${tags.get(key)}` : `Without ${key}`);
    const lacks = ({ tags }) => !tags.has(key);
    const inColumn = byColumn();
    const kept = all.filter(({ pairs }) => !pair || pairs.includes(pair))
      .sort((a, b) => lacks(a) - lacks(b) || evh.inOrder(title(a), title(b)) || inColumn(a, b));
    const sizes = new Map(tally(kept.map(title)));
    const nPages = Math.ceil(kept.length / PAGE_ROWS);
    const number = Math.max(Math.min(asked, nPages), 1);
    const start = (number - 1) * PAGE_ROWS;
    const shown = kept.slice(start, start + PAGE_ROWS);
    table.replaceChildren(table.tHead, ...tally(shown.map(title)).map(([text, nHere]) => {
      const size = count(sizes.get(text), "dataset") + (nHere < sizes.get(text) ? `, ${n(nHere)} on this page` : "");
      const heading = element("tr", {}, element("th", { scope: "rowgroup" }, text), element("td", { colSpan: 3, className: "quiet" }, size));
      return element("tbody", {}, ...(key ? [heading] : []), ...shown.filter((one) => title(one) === text).map(row));
    }));
    const whole = count(all.length, "dataset");
    const which = pair ? `${n(kept.length)} of all ${whole} ${kept.length === 1 ? "has" : "have"} this tag` : `All ${whole}`;
    status.textContent = `${which}${key ? `, in ${count(sizes.size, "group")}` : ""}.`;
    const turn = (to, text, rel) => (to < 1 || to > nPages ? "" : element("a", { href: address({ page: to }), rel, onclick: () => status.scrollIntoView() }, text));
    const place = element("span", {}, `${n(start + 1)} to ${n(start + shown.length)} of ${count(kept.length, "dataset")}`);
    pager.replaceChildren(place, turn(number - 1, "Previous", "prev"), turn(number + 1, "Next", "next"));
    pager.hidden = nPages < 2;
  }

  async function show() {
    const state = stateNow();
    const [key, pair] = [state.get("group") ?? "", state.get("tag") ?? ""];
    const isChosen = key || pair || state.has("page") || table.querySelector("th[aria-sort]");
    let all = null;
    let faults = [];
    table.ariaBusy = true;
    try {
      await offered();
      if (isChosen) all = await allDatasets();
    } catch (error) {
      faults = [`${error.message} The list is not grouped or filtered.`];
    }
    if (`${state}` !== `${stateNow()}`) return;
    // A select that is given a value which it does not offer is left blank.
    menus.group.value = key;
    menus.tag.value = pair;
    for (const one of ownPagers) one.hidden = Boolean(all);
    if (all) {
      faults = [menus.tag.value !== pair && `No dataset has the tag “${pair}”.`, menus.group.value !== key && `No dataset has a tag named “${key}” to group by.`];
      draw(all, menus.group.value, pair, parseInt(state.get("page"), 10) || 1);
    } else {
      table.replaceChildren(table.tHead, ...ownRows);
      status.textContent = "";
      pager.hidden = true;
    }
    problems.replaceChildren(...faults.filter(Boolean).map(notice));
    table.ariaBusy = false;
  }

  for (const [name, menu] of Object.entries(menus)) {
    menu.onchange = () => {
      if (menu.value === MORE) allDatasets().finally(show).catch((error) => problems.replaceChildren(notice(error.message)));
      else location.hash = address({ [name]: menu.value, page: "" });
    };
  }
  table.addEventListener("sorted", show);
  addEventListener("hashchange", show);
  addEventListener("pageshow", ({ persisted }) => persisted && show());
  show();
})();
