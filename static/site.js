// What every page shares: the theme, sortable tables, and data that arrives through script tags.
// Text is only ever put into the page as text.
"use strict";

const evh = (() => {
  const html = document.documentElement;

  const NOT_LOADED = "Part of this page could not be loaded. Reload it.";
  const groups = new Map();

  const fetched = (tag, properties) => new Promise((resolve, reject) => {
    const onload = ({ target }) => resolve(target);
    document.head.append(element(tag, { ...properties, onload, onerror: () => reject(new Error(NOT_LOADED)) }));
  });

  // Resolves to the script's element once it has run.
  const script = (src) => fetched("script", { src, async: false }).then((one) => document.head.removeChild(one));

  // What fails is asked for again next time. The map is kept in order of last use.
  function remembered(map, name, make) {
    const promise = map.get(name) ?? make();
    map.delete(name);
    map.set(name, promise);
    promise.catch(() => map.get(name) === promise && map.delete(name));
    return promise;
  }

  // Loads a list of scripts and style sheets once, in order. Each may build on the last, so if one fails, all are asked for again.
  function need(urls) {
    const load = (url) => (url.includes(".css") ? fetched("link", { rel: "stylesheet", href: url }) : script(url));
    return remembered(groups, urls, () => Promise.all(urls.map(load)));
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // Text as it is compared: without case, accents or invisible characters. Each character folds by
  // itself, which excerpt.js relies on.
  const PLAIN = { ς: "σ", ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i", "‘": "'", "’": "'", "“": '"', "”": '"' };
  const folded = (text) => /[^\0-\x7f]/.test(text)
    ? text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}ςßøłđı‘’“”]/gu, (one) => PLAIN[one] ?? "")
    : text.toLowerCase();

  // A browser may refuse storage, as some do for files on disk.
  function storedTheme(theme) {
    try {
      if (theme) localStorage.setItem("evh-theme", theme);
      return localStorage.getItem("evh-theme");
    } catch {
      return null;
    }
  }

  function switchTheme() {
    const isDark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    html.dataset.theme = isDark ? "light" : "dark";
    storedTheme(html.dataset.theme);
  }

  const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

  function sortKey(cell) {
    const text = cell.dataset.sort ?? cell.textContent.trim();
    if (!cell.matches(".num, .heat td")) return text;
    const number = parseFloat(text.replace(/[,$]/g, "").replace("−", "-"));
    return Number.isNaN(number) ? null : number;
  }

  // Puts the rows in the order that the table's arrow shows, if it has one.
  function sort(table) {
    const heading = table.querySelector("th[aria-sort]");
    if (!heading) return;
    const direction = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
    for (const body of table.tBodies) {
      const rows = [...body.rows].filter((row) => row.cells.length > 1 && row.cells[0].scope !== "rowgroup");
      const keyed = rows.map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
      // What is unknown goes last, whichever way the rest runs.
      keyed.sort(([a], [b]) => (a === null) - (b === null) || direction * (typeof a === "string" ? inOrder(a, b) : a - b));
      body.append(...keyed.map(([, row]) => row));
    }
  }

  function sortBy(heading) {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction);
    sort(heading.closest("table"));
    heading.closest("table").dispatchEvent(new Event("sorted"));
  }

  // Following the link would replace the state that pages keep in the address.
  function skipToContent(event) {
    const main = document.getElementById("main");
    event.preventDefault();
    main.tabIndex = -1;
    main.addEventListener("blur", () => main.removeAttribute("tabindex"), { once: true });
    main.focus({ preventScroll: true });
    main.scrollIntoView();
  }

  // Shows a term's meaning under it. Any other click, or Escape, puts it away.
  function explain(event) {
    const open = document.querySelector(".meaning");
    const term = event.type === "click" && !(event.ctrlKey || event.metaKey) && event.target.closest?.("a.term");
    if (event.type === "click" && open?.contains(event.target)) return;
    open?.remove();
    if (!term) return;
    event.preventDefault();
    if (open?.term === term) return;
    const note = element("aside", { className: "meaning", ariaLabel: "Meaning", term },
      element("p", { role: "status" }), element("a", { href: term.href }, "All terms"));
    document.body.append(note);
    note.firstChild.append(element("strong", {}, term.textContent), ": ", term.title);
    const { left, bottom } = term.getBoundingClientRect();
    note.style.left = `${scrollX + Math.max(Math.min(left, html.clientWidth - note.offsetWidth - 8), 8)}px`;
    note.style.top = `${scrollY + bottom + 6}px`;
  }

  function focusSearch(event) {
    const box = document.getElementById("search");
    if (!box || event.ctrlKey || event.metaKey || event.target.closest?.("input, select, textarea")) return;
    event.preventDefault();
    box.focus();
    box.select();
  }

  // Without one of its own scripts, a page says so and shows what it would without any.
  function reportMissingScript({ target }) {
    if (!target.defer || document.getElementById("not-loaded")) return;
    html.classList.remove("has-state");
    document.getElementById("main").prepend(element("p", { id: "not-loaded", className: "notice", role: "alert" }, NOT_LOADED));
  }

  // A table that need not scroll sideways needs no frame: its header can stick to the window.
  function unframeIfItFits(table) {
    const frame = table.parentElement;
    const fit = () => frame.classList.toggle("fits", table.offsetWidth <= frame.offsetWidth);
    const observer = new ResizeObserver(() => requestAnimationFrame(fit));
    observer.observe(table);
    observer.observe(frame);
    fit();
  }

  html.classList.add("has-scripts");
  html.classList.toggle("has-state", location.hash.includes("="));
  if (storedTheme()) html.dataset.theme = storedTheme();
  // A page shows, and can be used, before its other scripts arrive.
  addEventListener("click", (event) => {
    if (event.target.closest?.("#theme")) switchTheme();
    if (event.target.closest?.('a.skip[href="#main"]')) skipToContent(event);
    explain(event);
  });
  addEventListener("keydown", (event) => event.key === "Escape" && explain(event));
  addEventListener("keydown", (event) => event.key === "/" && focusSearch(event));
  addEventListener("error", reportMissingScript, { capture: true });
  for (const type of ["keydown", "input"]) addEventListener(type, (event) => { evh.lastTyped = event; }, { capture: true });
  addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".scroll:not(#results *) > table").forEach(unframeIfItFits);
    // On a phone, a lineage opens at the page's own dataset.
    const current = document.querySelector(".lineage .current");
    if (current) current.closest(".scroll").scrollLeft = current.getBoundingClientRect().right + 24 - innerWidth;
    for (const heading of document.querySelectorAll("table.sortable thead th")) {
      const onclick = () => sortBy(heading);
      heading.replaceChildren(element("button", { type: "button", title: "Sort", onclick }, ...heading.childNodes));
    }
  });

  return { script, need, remembered, element, folded, sort, inOrder, root: html.dataset.root };
})();
