// Leads an address that names a capture to the page that has it today.
"use strict";

(() => {
  function named() {
    try {
      return decodeURIComponent(location.hash.slice(1));
    } catch {
      return location.hash.slice(1);
    }
  }

  async function follow() {
    const [name, problems] = [named(), document.getElementById("capture-problems")];
    const say = (text) => problems.replaceChildren(evh.element("p", { className: "notice" }, text));
    const here = document.getElementById(name);
    problems.replaceChildren();
    if (here?.matches(".signpost *")) location.replace(here.parentElement.querySelector("a").href + location.hash);
    if (here || !name) return;
    try {
      const { data } = await evh.script(`${evh.root}search/index.js?at=${Date.now()}`);
      const found = data.pages.find((one) => one.kind === "capture" && one.name === name);
      if (name !== named()) return;
      if (found) location.replace(evh.root + found.path);
      else say(`No capture is named “${name}”.`);
    } catch (error) {
      say(error.message);
    }
  }

  addEventListener("hashchange", follow);
  follow();
})();
