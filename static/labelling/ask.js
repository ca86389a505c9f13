// A question that must be answered before work is erased or replaced.
// Resolves to the key of the chosen option, or to "" for Cancel.
"use strict";

evh.ask = (title, body, options) => new Promise((resolve) => {
  const { make } = evh.parts;
  const option = ([key, name]) => make("button", { type: "button", autofocus: !key, onclick: () => dialog.close(key) }, name);
  const dialog = make("dialog", { ariaLabel: title }, make("h2", title), body, make("div.options", Object.entries({ ...options, "": "Cancel" }).map(option)));
  dialog.onclose = () => {
    dialog.remove();
    resolve(dialog.returnValue);
  };
  document.body.append(dialog);
  dialog.showModal();
});
