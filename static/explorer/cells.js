// Text as a CSV cell that no spreadsheet takes for a formula, and back. A test holds this to the rule of tables/writing.py.
"use strict";

evh.cells = (() => {
  const WORD = String.raw`\p{L}\p{N}_`;
  const HARMFUL = new RegExp([
    `[,;\t]'*"*[=＝][${WORD}(]`,
    String.raw`(?<![${WORD}])(?:HYPERLINK|WEBSERVICE|IMAGE|IMPORT(?:DATA|FEED|HTML|RANGE|XML)|DDE|RTD) *\(`,
    String.raw`\|[^|\r\n]*?(?:['"] *!|[${WORD}]![${WORD}'])`,
  ].join("|"), "iu");
  const SIGN = String.raw`[=+\-@＝＋－＠]`;
  const START = ["^", String.raw`[\t\r]|[\s']*${SIGN}`];
  const INSIDE = [String.raw`(?<=[,;\t\r\n])`, `[ "]*${SIGN}`];
  const REWRITTEN = String.raw`(?:0\d+|\d{12,}|[\d.]+[eE][-+]?\d+|\d*\.\d*0)$`;

  const places = (text) => (HARMFUL.test(text) ? [START, INSIDE] : [START]);
  const anyOf = (patterns) => new RegExp(patterns.join("|"), "g");

  const guard = (text) => text.replace(anyOf([...places(text).map(([place, start]) => `${place}(?='*(?:${start}))`), `^(?='+${REWRITTEN})`]), "'");
  const unguard = (text) => text.replace(anyOf([...places(text), ["^", REWRITTEN]].map(([place, start]) => `${place}'(?='*(?:${start}))`)), "");
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

  return { guard, unguard, quoted, write: (text) => quoted(guard(text)) };
})();
