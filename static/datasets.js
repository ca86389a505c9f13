// Groups and filters the list of datasets by tag. The choice is kept in the address.
"use strict";

(() => {
  const table = document.querySelector("main table");
  if (!table) return;
  const group = document.getElementById("group");
  const tag = document.getElementById("tag");
  const tagsOf = (row) => new Map([...row.querySelectorAll("[data-key]")].map(({ dataset }) => [dataset.key, dataset.value]));
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, tags: tagsOf(row) }));
  const pairsOf = ({ tags }) => [...tags].map(([key, value]) => `${key}=${value}`);
  const offer = (select, texts) => select.append(...[...new Set(texts)].sort().map((text) => new Option(text, text)));

  function show() {
    const state = new URLSearchParams(location.hash.slice(1));
    group.value = state.get("group") ?? "";
    tag.value = state.get("tag") ?? "";
    const kept = rows.filter((one) => !tag.value || pairsOf(one).includes(tag.value));
    const title = ({ tags }) => (tags.has(group.value) ? `${group.value}: ${tags.get(group.value)}` : `Without ${group.value}`);
    const bodies = [...new Set(kept.map(title))].map((text) => {
      const body = evh.element("tbody", {}, ...kept.filter((one) => title(one) === text).map((one) => one.row));
      if (group.value) body.prepend(evh.element("tr", {}, evh.element("th", { colSpan: 4, scope: "rowgroup" }, text)));
      return body;
    });
    table.replaceChildren(table.tHead, ...bodies);
  }

  offer(group, rows.flatMap(({ tags }) => [...tags.keys()]));
  offer(tag, rows.flatMap(pairsOf));
  group.onchange = tag.onchange = () => {
    location.hash = new URLSearchParams([["group", group.value], ["tag", tag.value]].filter(([, value]) => value));
  };
  document.getElementById("tag-controls").hidden = tag.options.length < 2;
  addEventListener("hashchange", show);
  show();
})();
