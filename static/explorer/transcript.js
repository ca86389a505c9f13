// A list of chat messages as turns, with each tool's result under the call that asked for it.
"use strict";

evh.transcript = (() => {
  const { make, remark, clamped, clampedIfVeryLong } = evh.parts;
  const { json, values } = evh;
  const { get, items, isNull } = json;
  const ERROR_TEXT = /^\s*(?:\w*(?:error|exception)\s*(?:[:(-]|$)|error (?:in|while|\d+|\w+ing)\b|traceback \(most)/i;

  const textOf = (node) => (typeof node === "string" ? node : isNull(node) ? "" : json.write(node));
  const isChat = (node) => items(node).length > 0 && items(node).every((one) => typeof get(one, "role") === "string")
    && items(node).some((one) => (get(one, "content") ?? get(one, "tool_calls")) !== undefined);

  function callOf(node) {
    const inner = get(node, "function")?.members ? get(node, "function") : node;
    const givenAs = ["arguments", "kwargs", "args"].find((key) => get(inner, key) !== undefined);
    return { node, inner, givenAs, given: get(inner, givenAs), id: textOf(get(node, "id")), name: textOf(get(inner, "name")) || "(no name)" };
  }

  // The calls in a value that is a list of them, as a reference may be.
  function callsIn(node) {
    const calls = items(node).map((one, n) => ({ ...callOf(one), number: n + 1 }));
    return calls.length && calls.every((call) => get(call.inner, "name") && call.givenAs) ? calls : undefined;
  }

  // The same, for a label that a `tool_calls` measure reads: it may be empty, or one call, or give names alone.
  function expectedIn(node) {
    if (isNull(node)) return undefined;
    const calls = (node.isList ? items(node) : [node]).map((one, n) => {
      const call = callOf(typeof one === "string" ? { members: [["name", one]], size: 2 } : one);
      return { ...call, number: n + 1, takesAny: isNull(call.given) };
    });
    const isCall = ({ inner, givenAs }) => typeof get(inner, "name") === "string" && (givenAs || inner.members.length === 1);
    return calls.every(isCall) ? calls : undefined;
  }

  // The message of a result that reports an error, by its keys or by its first words.
  function errorIn(message) {
    const content = get(message, "content");
    const text = textOf(get(items(content)[0], "text") ?? content);
    const isSet = (node) => !["", "false", "0", "{}", "[]"].includes(textOf(node));
    const named = [get(message, "error"), get(json.unpacked(text), "error")].find(isSet);
    if (named) return textOf(get(named, "message") ?? named);
    const isFlagged = isSet(get(message, "is_error")) || get(message, "status") === "error";
    return isFlagged || ERROR_TEXT.test(text.slice(0, 200)) ? text || "Error" : undefined;
  }

  // Gives {turns, calls}. Ids repeat in real logs, so a result answers the latest turn that has its id.
  function read(node) {
    const turns = [], calls = [], waiting = new Map();
    for (const message of node.isList ? items(node) : [node]) {
      const role = textOf(get(message, "role"));
      const asked = role === "tool" && waiting.get(textOf(get(message, "tool_call_id")))?.shift();
      if (asked) {
        Object.assign(asked, { result: message, error: errorIn(message) });
        continue;
      }
      const own = items(get(message, "tool_calls")).map(callOf);
      for (const call of own) waiting.set(call.id, []);
      for (const call of own) {
        waiting.get(call.id).push(call);
        call.number = calls.push(call);
      }
      turns.push({ message, role, calls: own });
    }
    return { turns, calls };
  }

  // Whatever else a message, part or call holds. A key that is null holds nothing.
  function otherKeys(node, known, style) {
    if (!node.members) return values.data(node, style);
    const members = node.members.filter(([key, member]) => (!known.includes(key) || get(node, key) !== member) && !isNull(member));
    const size = members.reduce((sum, [, member]) => sum + (member.size ?? 1), 1);
    return members.length > 0 && make("div.turn-other", clamped(values.data({ members, size }, style)));
  }

  const aside = (caption, body) => make("div.turn-aside", make("div.caption", caption), body);

  function part(node, style, show) {
    const type = textOf(get(node, "type"));
    const key = ["text", "reasoning", "thinking", "refusal"].find((name) => typeof get(node, name) === "string");
    if (key) {
      const kind = type || key;
      const body = [show(get(node, key), style), otherKeys(node, ["type", key], style)];
      return /text$/.test(kind) ? body : aside(kind, body);
    }
    if (!type) return show(node, style);
    const caption = /image|audio|video|file|document/.test(type) ? `${type.replace("_url", "")}, not loaded` : type;
    return aside(caption, otherKeys(node, ["type"], style));
  }

  function content(message, style, show) {
    const node = get(message, "content");
    if (isNull(node)) return undefined;
    return make("div", items(node).length ? items(node).map((one) => part(one, style, show)) : show(node, style));
  }

  function request(call, style) {
    const { node, inner } = call;
    const usual = ["id", get(node, "type") === "function" && "type"];
    return [
      make("div.call-name", { title: call.id }, make("span.call-number", `${call.number} `), make("b", call.name),
        call.remark && [" ", make("span.badge.warn", call.remark)], style.raw && call.id && make("small", ` ${call.id}`)),
      call.givenAs && clampedIfVeryLong(values.data(call.given, style)),
      otherKeys(inner, ["name", call.givenAs, ...(inner === node ? usual : [])], style),
      inner !== node && otherKeys(node, ["function", ...usual], style),
    ];
  }

  // Keeps the element on the call, for whoever wants to jump to it.
  function callView(call, style) {
    const { result } = call;
    const repeated = ["role", "content", "tool_call_id", get(result, "name") === call.name && "name"];
    call.element = make(`div.call${call.error ? ".failed" : ""}`, { tabIndex: -1 }, request(call, style),
      make("div.call-result", result ? [
        make("div.caption", call.error ? "✗ Error" : "Result"),
        clamped(content(result, style, values.data) ?? remark("No content")),
        otherKeys(result, repeated, style),
      ] : remark("No result is recorded.")));
    return call.element;
  }

  function turnView({ message, role, calls }, style) {
    const withheld = style.withheld && isNull(get(message, "content")) && textOf(get(message, "withheld"));
    const isSetting = role === "system" || role === "developer";
    const said = content(message, style, role === "tool" ? values.data : values.view);
    const reasoning = typeof get(message, "reasoning") === "string" && get(message, "reasoning");
    const isEarlier = textOf(get(message, "in_history")) === "true";
    const known = ["role", "content", isEarlier && "in_history", get(message, "tool_calls")?.isList && "tool_calls", withheld && "withheld", reasoning && "reasoning"];
    const other = otherKeys(message, known, style);
    return make(`li.turn.turn-${["user", "assistant"].includes(role) ? role : "setting"}`,
      make("div.caption", role === "tool" ? "Tool result, with no call" : role || "No role", isEarlier && ", in an earlier turn"),
      withheld && remark(style.withheld(withheld)?.instead ?? `Withheld: ${withheld}`),
      reasoning && aside("reasoning", clamped(values.view(reasoning, style))),
      said && (isSetting || role === "tool" ? clamped(said) : clampedIfVeryLong(said)),
      !(said || reasoning || withheld || other || calls.length) && remark("No content"),
      other, calls.map((call) => callView(call, style)));
  }

  const view = ({ turns }, style) => (turns.length ? make("ol.turns", turns.map((turn) => turnView(turn, style))) : remark("No messages"));

  const requests = (calls, style) => (calls.length ? make("div", calls.map((call) => make("div.call-request", request(call, style)))) : remark("No call is expected."));

  return { isChat, callsIn, expectedIn, read, view, requests };
})();
