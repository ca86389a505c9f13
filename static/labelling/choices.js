// The buttons for the choices, with their number keys. Past nine, typing narrows them down.
"use strict";

evh.choices = (choose) => {
  const { make, remark } = evh.parts;
  const { choices } = evh.task;
  const KEYS = 9;
  const box = document.getElementById("choices"), filter = document.getElementById("filter");
  // On a scale such as 0 to 3, the key 1 must not give the label 0.
  const areDigits = choices.every((choice) => /^\d$/.test(choice));
  const isFiltered = choices.length > KEYS && !areDigits;
  // Where a digit may be part of a name, the filter gets it.
  const hasKeys = !isFiltered || !choices.some((choice) => /\d/.test(choice));
  const simplified = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[_\s]+/g, " ").trim();

  // The second click of a double click would label an item unseen.
  const all = choices.map((choice) => ({
    choice, name: simplified(choice),
    button: make("button.choice", { type: "button", onclick: ({ detail }) => detail > 1 || choose(choice) }, make("bdi", choice)),
  }));
  let shown, active;

  function highlight(place) {
    active = shown[place];
    for (const one of all) one.button.classList.toggle("active", one === active);
    active?.button.scrollIntoView({ block: "nearest" });
  }

  function narrow() {
    const typed = simplified(filter.value), words = typed.split(" ");
    const rank = ({ choice, name }) => [choice === filter.value.trim(), name === typed, name.startsWith(typed), ` ${name}`.includes(` ${words[0]}`), true].indexOf(true);
    shown = typed ? all.filter(({ name }) => words.every((word) => name.includes(word))).sort((a, b) => rank(a) - rank(b)) : all;
    shown.forEach(({ choice, button }, n) => {
      const key = areDigits ? choice : hasKeys && n < KEYS ? `${n + 1}` : "";
      button.dataset.key = key;
      button.ariaKeyShortcuts = key || null;
    });
    box.replaceChildren(make("div", shown.length ? shown.map((one) => one.button) : remark("No choice matches.")));
    box.scrollTop = 0;
    highlight(typed ? 0 : -1);
  }

  // Whether the key was a choice's.
  function press(key) {
    const found = /^\d$/.test(key) && shown.find(({ button }) => button.dataset.key === key);
    if (found) choose(found.choice);
    return Boolean(found);
  }

  function pressInFilter(key) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) highlight(Math.max(0, Math.min(shown.length - 1, shown.indexOf(active) + step)));
    else if (key === "Enter" && active) choose(active.choice);
    else return press(key);
    return true;
  }

  function reset() {
    filter.value = "";
    if (isFiltered) narrow();
  }

  function mark(label) {
    for (const { choice, button } of all) button.ariaPressed = choice === label;
  }

  filter.hidden = !isFiltered;
  filter.oninput = narrow;
  box.hidden = !choices.length;
  box.classList.toggle("many", isFiltered);
  narrow();
  return { isFiltered, press, pressInFilter, reset, mark };
};
