// Several answers' tool calls compared: in brief, and in a table that shows where one left another's path.
"use strict";

evh.calls = (() => {
  const { make, button, remark, count, scrolling, jumpTo } = evh.parts;
  const { json } = evh;
  const MOST_CALLS = 2000;
  const MOST_ARGUMENTS = 4;
  const MOST_LISTED = 3;

  function short(text, most) {
    const letters = [...text.slice(0, most * 2 + 2)];
    return letters.length > most ? `${letters.slice(0, most).join("")}…` : text;
  }

  // A call's arguments as a map from a path, such as flights[0].date, to its value as text.
  function leavesOf(node, path = "", leaves = new Map()) {
    if (node?.members?.length) {
      for (const [key, member] of node.members) leavesOf(member, node.isList ? `${path}[${key}]` : path ? `${path}.${key}` : key, leaves);
    } else if (node !== undefined && (path || !node.members)) leaves.set(path, typeof node === "string" && !json.needsQuotes(node) ? node : json.write(node));
    return leaves;
  }

  // Gives each call its `leaves`, and a `key` that equal calls share.
  function describe(columns) {
    for (const call of columns.flatMap((column) => column.calls)) {
      call.leaves ??= leavesOf(json.unpacked(call.given));
      call.key ??= JSON.stringify([call.name, [...call.leaves].sort()]);
    }
  }

  // Adds a column's calls to the rows, in order, pairing as many as it can: equal calls first,
  // then namesakes that failed or succeeded alike.
  function lineUp(rows, calls, column) {
    const likeness = (row, call) => (row.name !== call.name ? -1 : 2 + 4 * row.keys.has(call.key) + (row.failed === Boolean(call.error)));
    const best = Array.from({ length: rows.length + 1 }, () => new Int16Array(calls.length + 1));
    for (let r = rows.length - 1; r >= 0; r--) {
      for (let c = calls.length - 1; c >= 0; c--) best[r][c] = Math.max(best[r + 1][c], best[r][c + 1], best[r + 1][c + 1] + likeness(rows[r], calls[c]));
    }
    const merged = [];
    for (let r = 0, c = 0; r < rows.length || c < calls.length; ) {
      const isPair = rows[r] && calls[c] && best[r][c] === best[r + 1][c + 1] + likeness(rows[r], calls[c]);
      if (!isPair && rows[r] && best[r][c] === best[r + 1][c]) {
        merged.push(rows[r++]);
        continue;
      }
      const row = isPair ? rows[r++] : { name: calls[c].name, failed: Boolean(calls[c].error), keys: new Set(), calls: new Map() };
      row.keys.add(calls[c].key);
      row.calls.set(column, calls[c++]);
      merged.push(row);
    }
    return merged;
  }

  // A long name may wrap after its dots and underscores.
  const breakable = (name) => short(name, 80).split(/(?<=[._])/).map((piece) => [piece, make("wbr")]);

  // Where to start showing two values, so that the first difference between them is in sight.
  function startOf(value, other = "") {
    let same = 0;
    while (same < value.length && value[same] === other[same]) same++;
    if (same <= 24 || Math.max(value.length, other.length) <= 40) return 0;
    return same - [...value.slice(same - 24, same)].slice(-12).join("").length;
  }

  // A value's stretch for each of the other values that it is held against.
  function excerpt(value, others) {
    const starts = [...new Set(others.filter((other) => other !== value).map((other) => startOf(value, other)))].sort((a, b) => a - b);
    return (starts.length ? starts : [0]).slice(0, MOST_LISTED).map((start) => (start ? "…" : "") + short(value.slice(start), 40)).join(" ");
  }

  function argumentList(paths, call, others, tag = "span") {
    const valuesAt = (path) => others.map((other) => other.leaves.get(path)).filter((value) => value !== undefined);
    const shown = paths.slice(0, MOST_ARGUMENTS).map((path) => make("div.calls-argument", path && [breakable(path), ": "],
      call.leaves.has(path) ? make(tag, excerpt(call.leaves.get(path), valuesAt(path))) : make("i", "not given")));
    return [shown, paths.length > shown.length && make("div.calls-argument", `and ${paths.length - shown.length} more`)];
  }

  const pathsIn = (calls) => [...new Set(calls.flatMap((call) => [...call.leaves.keys()]))];
  const differ = (path, a, b) => a.leaves.get(path) !== b.leaves.get(path);

  // An error that the table has shown already takes one line.
  function errorView(error, seen) {
    const made = make(seen.has(error) ? "div.calls-again" : "div.fail", { title: short(error, 500) }, `✗ ${short(error, 90)}`);
    seen.add(error);
    return made;
  }

  // The heading has the arguments that all share. The guide's cell has the rest, and the others' what they changed.
  function rowView({ name, calls }, columns, guide, errors, isIgnored) {
    const present = [...calls.values()], [first] = present, model = calls.get(guide);
    const paths = pathsIn(present);
    const varies = (path) => present.some((call) => differ(path, call, first));
    const cells = columns.map((column) => {
      const call = calls.get(column);
      if (!call) return model && column.element && !isIgnored ? make("td.calls-odd", make("span.calls-remark", "not called")) : make("td.calls-argument", "–");
      call.remark = isIgnored || call.takesAny || model?.takesAny ? "" : !model ? column.element && "extra" : call.key !== model.key ? "differs" : "";
      const place = column.element ? button("jump", () => jumpTo(call.element), `Call ${call.number}`) : "Expected";
      return make(call.remark ? "td.calls-odd" : "td", place, call.remark && make("span.calls-remark", ` ${call.remark}`),
        model && call !== model && !model.takesAny && !call.takesAny ? argumentList(paths.filter((path) => differ(path, call, model)), call, [model], "mark")
          : argumentList(paths.filter((path) => call.leaves.has(path) && varies(path)), call, present),
        call.error && errorView(call.error, errors));
    });
    const shared = paths.filter((path) => !varies(path)).slice(0, 40).map((path) => first.leaves.get(path));
    return make(isIgnored ? "tr.calls-ignored" : "tr", make("th", { scope: "row" }, make("b", breakable(name)), " ", make("span.calls-argument", short(shared.join(", "), 40))), cells);
  }

  // A column is {name, mark(), calls, element}; the reference has no element. Others are compared with `guide`.
  // Leaves a `remark` on each call that departs from the guide's, unless its tool is among the `ignored`.
  function table(columns, guide, ignored = []) {
    const all = columns.flatMap((column) => column.calls);
    if (all.length > MOST_CALLS) return remark(`There are too many calls to line up. All ${all.length.toLocaleString("en")} are in the transcripts below.`);
    describe(columns);
    const errors = new Set();
    const rows = [guide, ...columns.filter((one) => one !== guide)].reduce((sofar, column) => lineUp(sofar, column.calls, column), []);
    const heads = columns.map((column) => make("th", { scope: "col" }, column.name, " ", column.mark?.()));
    const made = make("table.calls",
      make("thead", make("tr", make("th", { scope: "col" }, "Tool"), heads)),
      make("tbody", rows.map((row) => rowView(row, columns, guide, errors, ignored.includes(row.name)))));
    made.style.setProperty("--columns", columns.length);
    return scrolling("Tool calls", made);
  }

  const worked = (column) => column.calls.filter((call) => !call.error);
  const firstFew = (all, view) => [all.slice(0, MOST_LISTED).map((one, n) => [n > 0 && ", ", view(one)]), all.length > MOST_LISTED && ` and ${all.length - MOST_LISTED} more`];

  // Each distinct call that gave no error in these columns, with those that made it and the `others` that did not.
  function findings(columns, others) {
    const made = columns.flatMap((column) => worked(column).map((call) => ({ column, call })));
    const byTool = Map.groupBy(made, ({ call }) => call.name);
    const keys = new Map(others.map((other) => [other, new Set(worked(other).flatMap((call) => [call.key, call.name]))]));
    return [...Map.groupBy(made, ({ call }) => call.key).values()].map((same) => {
      const [{ call }] = same, lacking = others.filter((other) => !keys.get(other).has(call.key));
      return {
        call, lacking,
        makers: [...Map.groupBy(same, ({ column }) => column).values()].map(([first]) => first),
        isToolUnused: lacking.every((other) => !keys.get(other).has(call.name)),
        toolUsers: new Set(byTool.get(call.name).map(({ column }) => column)).size,
      };
    }).sort((a, b) => b.isToolUnused - a.isToolUnused || b.toolUsers - a.toolUsers || b.makers.length - a.makers.length || b.call.number - a.call.number);
  }

  // The arguments in which the call differs from its nearest namesake come first: one on the other side, if there is one.
  function findingView({ call, makers, lacking }, listed, note) {
    const changes = (other) => pathsIn([call, other]).filter((path) => differ(path, call, other));
    const namesakes = [lacking.flatMap(worked), listed.map((one) => one.call)].map((calls) => calls.filter((other) => other !== call && other.name === call.name));
    const nearest = (namesakes.find((calls) => calls.length) ?? []).sort((a, b) => changes(a).length - changes(b).length).slice(0, 1);
    const paths = [...new Set([...nearest.flatMap(changes), ...call.leaves.keys()])];
    return make("li", make("b", breakable(call.name)), argumentList(paths, call, nearest).flat().map((one) => one && [" ", one]),
      make("div", make("span", firstFew(makers, (one) => button("jump", () => jumpTo(one.call.element), `${one.column.name}, call ${one.call.number}`))), make("span.calls-argument", note)));
  }

  // The calls that set failing answers apart from passing ones. It says what differs, and not why.
  function contrast(passing, failing) {
    if (!passing.length || !failing.length) return undefined;
    describe([...passing, ...failing]);
    const list = (title, all, note) => all.length > 0 && make("div", make("h4", title),
      make("ul", all.slice(0, MOST_LISTED).map((one) => findingView(one, all, note(one)))),
      all.length > MOST_LISTED && remark(`And ${count(all.length - MOST_LISTED, "more such call")}.`));
    const lists = [
      list("Only failing answers completed these calls", findings(failing, passing).filter((one) => one.lacking.length === passing.length),
        (one) => one.isToolUnused && " · no passing answer completed a call to this tool"),
      list("Every passing answer completed these, and a failing one did not", findings(passing, failing).filter((one) => one.lacking.length && one.makers.length === passing.length),
        (one) => [" · not by ", firstFew(one.lacking, (column) => column.name).flat(2)]),
    ].filter(Boolean);
    return lists.length > 0 && make("div.calls-contrast", lists, remark("A call counts as completed unless it gave an error. A difference need not be the cause of a failure."));
  }

  // A line a call, with its arguments in one order, for a diff.
  function asText(calls) {
    const order = new Intl.Collator("en", { numeric: true });
    const listed = (given) => [...leavesOf(json.unpacked(given))].sort(([a], [b]) => order.compare(a, b)).map((leaf) => leaf.filter(Boolean).join(": "));
    return calls.map(({ name, given }) => `${name}(${listed(given).join(", ")})\n`).join("");
  }

  return { contrast, table, asText };
})();
