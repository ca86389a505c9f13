// JSON read and shown as it was written: big integers, 1.0, the order of keys and repeated keys.
// A node is a string, {literal: "its text"}, or {members: [[key, node]], isList, size}.
"use strict";

evh.json = (() => {
  const { make, count, inPieces, remark } = evh.parts;
  const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s"[\]{},:]+/g;
  const DEEPEST = 24;
  const MOST_FOLDED = 5000;
  const ONE_LINE = 48;

  // Gives undefined for text that is not JSON.
  function parse(text) {
    try {
      JSON.parse(text);
    } catch {
      return undefined;
    }
    const tokens = text.matchAll(TOKEN);
    const next = () => tokens.next().value;
    function read(token, depth) {
      const [first] = token[0];
      if (first === '"') return JSON.parse(token[0]);
      if (!"[{".includes(first)) return { literal: token[0] };
      if (depth > DEEPEST) {
        let last;
        for (let open = 1; open; open += "[{".includes(last[0]) - "]}".includes(last[0])) last = next();
        return { literal: text.slice(token.index, last.index + 1) };
      }
      const node = { members: [], isList: first === "[", size: 1 };
      for (let one = next(); !"]}".includes(one[0]); one = next()) {
        const key = node.isList ? node.members.length : JSON.parse(one[0]);
        const member = read(node.isList ? one : next(), depth + 1);
        node.members.push([key, member]);
        node.size += member.size ?? 1;
      }
      return node;
    }
    return read(next(), 0);
  }

  // The object or list that a string holds, if it holds one; otherwise the node itself.
  const unpacked = (node) => (typeof node === "string" && /^\s*[[{]/.test(node) && parse(node)) || node;
  const get = (node, key) => node?.members?.findLast(([name]) => name === key)?.[1];
  // Through keys alone, and any JSON text on the way. No path gives the node itself.
  const at = (node, path) => unpacked((path?.split(".") ?? []).reduce((part, key) => get(unpacked(part), key), node));
  const items = (node) => (node?.isList ? node.members.map(([, member]) => member) : []);
  const isNull = (node) => node === undefined || node.literal === "null";

  // On one line, or on many if given the indentation to start from.
  function write(node, indent) {
    if (!node.members) return node.literal ?? JSON.stringify(node);
    const inner = indent === undefined ? undefined : `${indent}  `;
    const members = node.members.map(([key, member]) => (node.isList ? "" : `${JSON.stringify(key)}: `) + write(member, inner));
    const inside = inner && members.length ? `\n${inner}${members.join(`,\n${inner}`)}\n${indent}` : members.join(", ");
    return node.isList ? `[${inside}]` : `{${inside}}`;
  }

  // A string has quotation marks only where it could be taken for something else.
  const needsQuotes = (text) => /^$|^[\s"[{]|[^\S\n]$|^(?:true|false|null|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)$/i.test(text);

  function leaf(node) {
    if (typeof node !== "string") return make("span.json-literal", write(node));
    return make("span.json-string", { dir: "auto" }, inPieces(needsQuotes(node) ? `"${node}"` : node));
  }

  const isLeaf = (node) => !node.members?.length || (node.isList && node.size < 12 && node.size === node.members.length + 1 && write(node).length <= ONE_LINE);

  function row([key, node]) {
    const name = make("bdi.json-key", `${key === "" ? '""' : key}: `);
    if (isLeaf(node)) return make("div.json-row", name, leaf(node));
    const size = make("span.json-size", count(node.members.length, node.isList ? "item" : "key"));
    return make("details", { open: true }, make("summary", name, size), make("div.json-members", node.members.map(row)));
  }

  function view(node) {
    if (node.size > MOST_FOLDED) return make("div", remark("This is too large to fold, so it is shown as text."), make("pre", inPieces(write(node, ""))));
    return make("div.json", isLeaf(node) ? leaf(node) : node.members.map(row));
  }

  return { parse, unpacked, get, at, items, isNull, write, needsQuotes, view };
})();
