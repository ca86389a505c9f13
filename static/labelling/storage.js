// What this page keeps in the browser. All files on disk may share one storage, so each name starts with the page's own id.
// Whatever the browser refuses is still held in memory.
"use strict";

evh.storage = (() => {
  const PREFIX = `evh-labelling:${evh.task.storageId}:`;
  const held = new Map(), refused = new Set();

  function take(key, text) {
    if (!key.startsWith(PREFIX)) return false;
    const name = key.slice(PREFIX.length);
    refused.delete(name);
    try {
      if (text === null) held.delete(name);
      else held.set(name, JSON.parse(text));
    } catch {}
    return true;
  }

  function store(name) {
    try {
      if (held.has(name)) localStorage.setItem(PREFIX + name, JSON.stringify(held.get(name)));
      else localStorage.removeItem(PREFIX + name);
      refused.delete(name);
      return true;
    } catch {
      refused.add(name);
      return false;
    }
  }

  // With no value, the name is removed. Once storage works again, it gets what it missed.
  function set(name, value) {
    if (value === undefined) held.delete(name);
    else held.set(name, value);
    if (store(name)) for (const missed of refused) if (!store(missed)) break;
  }

  // Calls back when another tab changes something.
  function watch(changed) {
    addEventListener("storage", ({ key }) => {
      if (key === null) for (const name of held.keys()) refused.add(name);
      if (key === null || take(key, localStorage.getItem(key))) changed();
    });
  }

  try {
    for (const key of Object.keys(localStorage)) take(key, localStorage.getItem(key));
  } catch {}
  set("opened", true);

  return { get: (name) => held.get(name), set, watch, names: () => [...held.keys()], isFailing: () => refused.size > 0 };
})();
