// The explorer's controls. They only change the address, and are set from it.
"use strict";

evh.explorer.controls = (() => {
  const MOST_VALUES = 500;
  const TYPING_MS = 200;
  const { element } = evh;
  const { config, state: { nameOf, ofGoal } } = evh.explorer;
  const byId = (id) => document.getElementById(id);
  const boxes = config.arms.map(({ arm }) => element("input", { type: "checkbox", value: arm }));
  const picker = byId("arms").parentElement;
  const runPicker = byId("runs")?.parentElement;
  const pickers = [picker, runPicker].filter(Boolean);
  let typing = null;

  function offer(select, none, values, chosen, nameOf = (value) => value) {
    select.replaceChildren(new Option(none, ""), ...values.map((value) => new Option(nameOf(value), value)));
    select.selectedIndex = values.indexOf(chosen) + 1;
  }

  // `values` are those of the chosen field, once they are known.
  function set(state, values = []) {
    for (const key of ["show", "measure", "field"]) byId(key).value = state[key];
    if (typing === null) byId("q").value = state.q;
    const offered = [...new Set([...values.slice(0, MOST_VALUES), ...(state.value === null ? [] : [state.value])])];
    offer(byId("value"), "any", offered, state.value, (value) => [...value].slice(0, 80).join("") || "(none)");
    const more = values.length - MOST_VALUES;
    if (more > 0) byId("value").append(element("option", { disabled: true }, `${more} more: use the text filter`));
    byId("value").parentElement.hidden = !state.field;

    const columns = new Map([...config.arms, ...state.arms, state.sort, state.minus].filter(Boolean).map((one) => [one.arm, one]));
    const names = [...columns.keys()];
    const scoreOf = (name) => `score of ${nameOf(columns.get(name))}`;
    offer(byId("sort"), "dataset order", names, state.sort?.arm, scoreOf);
    offer(byId("minus"), "nothing", names.filter((name) => name !== state.sort?.arm), state.minus?.arm, scoreOf);
    byId("order").value = state.descending ? "desc" : "";
    for (const key of ["minus", "order"]) byId(key).parentElement.hidden = !state.sort || (key === "minus" && names.length < 2);

    for (const box of boxes) box.checked = state.viewed.some(({ arm }) => arm === box.value);
    picker.firstElementChild.textContent = `Arms: ${ofGoal(state.viewed).length} of ${config.arms.length}`;
    const nRuns = state.viewed.length - ofGoal(state.viewed).length;
    if (runPicker) runPicker.firstElementChild.textContent = `Earlier runs${nRuns ? `: ${nRuns} of ${config.earlier.nRuns}` : ""}`;
    if (evh.explorer.runs) evh.explorer.runViews.set(state);
    const { passFail, of } = evh.explorer.state.measures.get(state.measure) ?? {};
    byId("show").querySelector("[value=failures]").disabled = !passFail && !of;
  }

  // Drops what is being typed, as Back must.
  function forget() {
    clearTimeout(typing);
    typing = null;
  }

  // `needRuns` loads the list of earlier runs.
  function listen(change, needRuns) {
    const given = (control) => control.value || null;
    const choose = (arms) => change({ arm: arms });
    byId("arms").append(...boxes.map((box) => element("label", {}, box, box.value)));
    byId("arms").onchange = ({ target }) => {
      // With none chosen, the first few would come back unasked.
      const others = evh.explorer.state.read().viewed.map(({ arm }) => arm).filter((arm) => arm !== target.value);
      if (!others.length && !target.checked) target.checked = true;
      // The others keep their order.
      else choose(target.checked ? [...others, target.value] : others);
    };
    byId("all-arms").onclick = () => choose(boxes.map((box) => box.value));
    byId("first-arms").onclick = () => choose(null);
    for (const key of ["show", "measure", "minus", "order"]) byId(key).onchange = ({ target }) => change({ [key]: given(target) });
    byId("field").onchange = ({ target }) => change({ field: given(target), value: null });
    byId("value").onchange = ({ target }) => change({ value: target.selectedIndex ? target.value : null });
    byId("sort").onchange = ({ target }) => {
      const keepsMinus = target.value && byId("minus").value && byId("minus").value !== target.value;
      change({ sort: given(target), ...(keepsMinus ? {} : { minus: null }), ...(target.value ? {} : { order: null }) });
    };
    const filterByText = () => {
      forget();
      // One phrase is one step back, however many keys it took.
      change({ q: given(byId("q")) }, { replace: Boolean(byId("q").value && evh.explorer.state.read().q) });
    };
    byId("q").oninput = () => {
      forget();
      typing = setTimeout(filterByText, TYPING_MS);
    };
    byId("q").onblur = () => typing !== null && filterByText();
    for (const one of pickers) {
      addEventListener("click", ({ target }) => { one.open &&= one.contains(target); });
      one.onkeydown = (event) => {
        if (event.key !== "Escape" || !one.open) return;
        event.stopPropagation();
        one.open = false;
        one.firstElementChild.focus();
      };
    }
    if (runPicker) {
      runPicker.ontoggle = () => {
        if (!runPicker.open || evh.explorer.runs) return;
        const say = (words) => byId("runs").replaceChildren(element("p", { role: "status" }, words));
        say("Loading…");
        needRuns().catch((error) => say(error.message));
      };
      // It opens even while the fieldset is disabled.
      runPicker.ontoggle();
    }
    byId("filters").disabled = false;
  }

  return { set, listen, forget, pickers };
})();
