// Search over pages and then items. Nothing is loaded until someone types.
"use strict";

(() => {
  const MOST = 20;
  const box = document.getElementById("search");
  const panel = document.getElementById("search-results");
  if (!box) return;
  const [status, list] = panel.children;
  let latest = 0;

  async function* matches(words) {
    const holds = (texts) => {
      const text = evh.folded(texts.join(" "));
      return words.every((word) => text.includes(word));
    };
    const index = await evh.load("search/index.js");
    for (const [kind, name, path, note] of index.pages) {
      if (holds([name, note])) yield [path, name, `${kind}${note ? ": " : ""}${note}`];
    }
    for (const { dataset, chunks, starts, pages } of index.items) {
      for (let first = 0; first < starts.at(-1); first += index.chunkRows) {
        const rows = await evh.load(`${chunks}/${first / index.chunkRows}.js`);
        for (const [offset, cells] of rows.slice(0, starts.at(-1) - first).entries()) {
          if (!holds(cells)) continue;
          const page = pages[starts.findLastIndex((start) => start <= first + offset)];
          yield [`${page}#row-${first + offset + 1}`, cells[1] || cells[0], `item ${cells[0]} of ${dataset}`];
        }
      }
    }
  }

  async function search() {
    const turn = ++latest;
    const words = evh.folded(box.value).split(/\s+/).filter(Boolean);
    panel.hidden = !words.length;
    list.replaceChildren();
    if (!words.length) return;
    status.textContent = "Searching…";
    try {
      for await (const [path, title, note] of matches(words)) {
        if (turn !== latest || list.children.length === MOST) break;
        const small = evh.element("small", { className: "under" }, note.slice(0, 120));
        list.append(evh.element("li", {}, evh.element("a", { href: evh.root + path }, title.slice(0, 120), small)));
      }
      const n = list.children.length;
      if (turn === latest) status.textContent = n === MOST ? `The first ${n} matches` : `${n || "No"} match${n === 1 ? "" : "es"}`;
    } catch (error) {
      status.textContent = error.message;
    }
  }

  box.addEventListener("input", search);
  box.parentElement.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Escape") {
      box.focus();
      panel.hidden = true;
    } else if (event.key === "Enter" && event.target === box) {
      stops[1]?.click();
    }
  });
  addEventListener("click", (event) => {
    if (event.target !== box) panel.hidden = true;
  });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.closest?.("input, select, textarea")) {
      event.preventDefault();
      box.focus();
    }
  });
})();
