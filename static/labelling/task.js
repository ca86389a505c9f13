// The task that labels/page.py wrote into the page. It comes after parts.js, and before the renderers.
"use strict";

evh.task = JSON.parse(document.getElementById("task").textContent);

// Nothing here leads anywhere, so a link is its words and its address.
evh.parts.link = (address, ...children) => {
  const made = evh.parts.make("span.address", children);
  if (made.textContent !== address) made.append(` (${address})`);
  return made;
};
