// The item view: one item whole, with its answers side by side. A function from a record to DOM.
"use strict";

evh.itemView = (() => {
  const { make, button, remark, plain, count, link, clamped, clampedIfVeryLong, jumpTo } = evh.parts;
  const { json, values, transcript } = evh;
  const PART_NAMES = { artifacts: "artifact", label: "reference", url: "source", error_detail: "error detail", rationales: "reason", scorer_errors: "scorer error", extracted: "extracted part" };
  // The parts that have no place of their own in which to say that they are withheld.
  const PLACELESS = {
    item: "item ids", note: "label notes", url: "source links", transcript: "transcripts",
    artifacts: "artifacts", rationales: "reasons for scores", scorer_errors: "scorers’ errors",
  };
  // Gaps that belong to the call, and so to all of its measures.
  const UNANSWERED = ["error", "timed_out", "absent"];
  const LONG_OUTPUT = 1500;
  const ARMS_IN_A_ROW = 4;
  const ONE_OF = new Intl.ListFormat("en-GB", { type: "disjunction" });
  const digits = (n, most) => n.toLocaleString("en", { maximumSignificantDigits: most });
  const USAGE = {
    cost_usd: (n) => `$${n >= 1 ? n.toFixed(2) : digits(n, 3)}`,
    latency_ms: (n) => (n < 1000 ? `${digits(n, 3)} ms` : `${digits(n / 1000, 3)} s`),
    tokens_in: (n) => `${count(n, "token")} in`,
    tokens_out: (n) => `${count(n, "token")} out`,
    turns: (n) => count(n, "turn"),
    tool_call_count: (n) => count(n, "tool call"),
  };

  // What the reader chose, kept from one item to the next. A browser may refuse storage.
  const chosen = { raw: false, comparing: false, comparingRuns: true };
  try {
    chosen.raw = localStorage.getItem("evh-text") === "raw";
  } catch {}

  function chooseRaw(raw) {
    chosen.raw = raw;
    try {
      localStorage.setItem("evh-text", raw ? "raw" : "rendered");
    } catch {}
  }

  const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
  const partName = (part) => part.replace(/^([^.]+)\.?(.*)/s, (_, kind, name) =>
    (kind === "fields" && name ? `field ${name}` : (own(PART_NAMES, kind) ?? kind) + (name && ` for ${name}`)));

  function withheldIn(owner, part, context) {
    const category = own(owner.withheld, part);
    return category && remark(context.withheld(category).instead);
  }

  // One sentence for each cause. Whether such a part exists is withheld too.
  function withheldElsewhere(owners, context) {
    const parts = owners.flatMap((owner) => Object.entries(owner.withheld ?? {}))
      .map(([part, category]) => ({ category, name: part.startsWith("fields.") ? `the ${partName(part)}` : own(PLACELESS, part.split(".")[0]) }))
      .filter(({ name }) => name);
    return [...Map.groupBy(parts, ({ category }) => context.withheld(category).atEnd)].map(([sentence, group]) => {
      const distinct = (key) => [...new Set(group.map((part) => part[key]))];
      const words = { parts: ONE_OF.format(distinct("name")), categories: distinct("category").join(", ") };
      return remark(sentence.replace(/\{(\w+)\}/g, (_, key) => words[key]));
    });
  }

  function cutNotice({ cut, arm }, context) {
    return cut?.length > 0 && make("p.item-cut", `Cut for length: ${cut.map(partName).join(", ")}. This prints the whole: `, make("code", context.command(arm)));
  }

  // Among the measures of a kind, the chosen one, or else the first.
  const measureOf = (kind, context) => [context.measure, ...context.measures.keys()].find((name) => context.measures.get(name)?.[kind]);
  const rankingIn = (context) => measureOf("ranking", context);
  const gradesIn = (label, name, context) => name && evh.rankedList.gradesIn(label, context.measures.get(name).ranking.expectedPath);

  // `style.grades` and `style.calls` are the label as a measure of lists reads it.
  function question(record, context, style) {
    const [input, label] = [record.input, record.label].map(values.read);
    const isWhole = !context.measures.get(rankingIn(context))?.ranking.expectedPath;
    const isIds = isWhole && !style.raw && !json.items(json.unpacked(label)).some((one) => one.members);
    const asList = (isIds && style.grades && evh.rankedList.reference(style.grades)) || (!style.raw && style.calls && transcript.requests(style.calls, style));
    const shown = (part, node) => (part === "label" && asList) || values.view(node, style);
    const panel = (title, part, node) => (withheldIn(record, part, context) || !json.isNull(node))
      && make(`section.item-${part}`, make("h3.caption", title), withheldIn(record, part, context) || clamped(shown(part, node)));
    const fact = (name, value) => make("div", make("dt", name), make("dd", value));
    const panels = [panel("Input", "input", input), panel("Reference", "label", label)];
    const facts = [
      ...["Input", "Reference"].map((name, n) => !panels[n] && fact(name, remark("none recorded"))),
      ...Object.entries(record.fields ?? {}).map(([name, value]) => fact(name, clamped(values.data(values.read(value ?? null), style)))),
      record.note && fact("Note", plain(record.note)),
      record.url && fact("Source", (/^http/i.test(record.url) && link(record.url, record.url)) || record.url),
    ].filter(Boolean);
    return [
      make("div.item-question", panels),
      facts.length > 0 && make("dl.item-facts", facts),
      cutNotice(record, context),
    ];
  }

  // The calls without those of the conversation that the arm was given. A chat arm's come last.
  function ownCalls({ turns }, { usage, cut }) {
    const calls = turns.filter(({ message }) => !json.get(message, "in_history")).flatMap((turn) => turn.calls);
    const number = cut?.includes("transcript") ? undefined : usage?.tool_call_count;
    return calls.slice(Math.max(0, calls.length - (number ?? Infinity)));
  }

  // An answer, with what every part of the view needs to know of it.
  function sideOf(answer, answers, context) {
    const cell = own(answer.scores, context.measure);
    const { passFail, better } = context.measures.get(context.measure) ?? {};
    const isRepeated = answers.some((other) => other !== answer && other.arm === answer.arm);
    const isOnlyArm = answers.every((other) => other.arm === answer.arm);
    const messages = values.read(answer.transcript ?? undefined);
    const chat = messages && transcript.read(messages);
    const armName = context.nameOf?.(answer.arm) ?? answer.arm;
    return {
      answer, chat, cell, isRepeated, armName,
      name: !isRepeated ? armName : `${isOnlyArm ? "Replicate" : `${armName}, replicate`} ${answer.replicate + 1}`,
      output: answer.error && answer.output === null ? undefined : values.read(answer.output),
      calls: chat && ownCalls(chat, answer),
      merit: typeof cell !== "number" ? -Infinity : better === "lower" ? -cell : cell,
      passes: passFail && cell === (better === "lower" ? 0 : 1),
      fails: passFail && cell === (better === "lower" ? 1 : 0),
      mark: () => cell !== undefined && context.mark(context.measure, cell),
    };
  }

  // The list that a ranking measure read from a part of the output.
  const rankedPart = ({ extracted }, context, style) => evh.rankedList.view(values.read(own(extracted, rankingIn(context))), style.grades, style);

  function scoreList({ scores, rationales, scorer_errors: errors, extracted, usage, withheld }, context, style) {
    const names = new Set([context.measure, ...[scores, rationales, errors].flatMap((one) => Object.keys(one ?? {}))]);
    const said = new Set(), ranked = rankedPart({ extracted }, context, style) && JSON.stringify(own(extracted, rankingIn(context)));
    const rows = [...names].map((name) => {
      const [cell, reason, error, part] = [scores, rationales, errors, extracted].map((one) => own(one, name));
      const { passFail, better, of, extracts } = context.measures.get(name) ?? {};
      if (of) return undefined;
      const hasPart = part !== undefined && part !== null;
      const isUsage = Object.hasOwn(USAGE, name), isNumber = typeof cell === "number";
      if (isUsage && name !== context.measure && (!isNumber || typeof own(usage, name) === "number")) return undefined;
      const isNews = cell !== undefined && !said.has(cell);
      if (UNANSWERED.includes(cell)) said.add(cell);
      return (isNews || reason || error) && make("div", make("dt", name),
        isNews && make("dd", context.mark(name, cell)),
        isNumber && better === "lower" && !passFail && !isUsage && make("dd.item-direction", "lower is better"),
        (hasPart ? JSON.stringify(part) !== ranked : (extracts && isNumber && !error && !withheld?.output)) && make("dd.item-reason.item-extracted", make("span.caption", "Extracted "),
          hasPart ? clamped(values.data(values.read(part), { ...style, raw: true })) : remark("nothing")),
        reason && make("dd.item-reason", clamped(values.view(reason, style))),
        error && make("dd.item-reason", !isNumber && ![...UNANSWERED, "not_applicable"].includes(cell) && make("span.fail", "The scorer failed: "), clamped(plain(error))));
    }).filter(Boolean);
    return rows.length > 0 && make("dl.item-scores", rows);
  }

  // A prompt and its one reply add little to the input and the output above them.
  function repeatsOutput({ chat, output }) {
    const replies = chat.turns.filter((turn) => turn.role === "assistant");
    return replies.length === 1 && !chat.calls.length && json.get(replies[0].message, "content") === output;
  }

  // Three blocks, which line up with those of the answers beside it.
  function answerBlocks(side, context, style, callsSection) {
    const { answer, output, chat } = side;
    const usage = Object.entries(answer.usage ?? {}).filter(([name, n]) => typeof n === "number" && name !== context.measure)
      .map(([name, n]) => make("li", own(USAGE, name)?.(n) ?? `${name} ${n}`));
    const artifacts = values.read(answer.artifacts);
    const hasFailed = answer.error || answer.error_detail;
    // Stays in sight while a long text scrolls, to say whose it is.
    const running = (title, more) => make("div.item-running", make("span", make("span.caption", `${title} `), side.name, " ", side.mark()), more);
    const title = json.unpacked(output) === output ? "Output" : "Output, as JSON text";
    const isLong = (answer.output?.json ?? answer.output)?.length > LONG_OUTPUT;
    const part = rankedPart(answer, context, style);
    const ranked = !part && rankingIn(context) && evh.rankedList.view(output, style.grades, style);
    side.element.append(make("div",
      side.isRepeated && make("h4", `Replicate ${answer.replicate + 1}`),
      scoreList(answer, context, style),
      usage.length > 0 && make("ul.item-usage", usage)));
    side.element.append(make("div",
      hasFailed && make("div.item-error", make("b.fail", "✗ Error "), answer.error !== "error" && answer.error,
        withheldIn(answer, "error_detail", context) || (answer.error_detail && clamped(values.data(answer.error_detail, { raw: true })))),
      cutNotice(answer, context),
      part && make("div.item-output", make("div.caption", "Ranked list"), part),
      make("div.item-output", isLong ? running(title) : make("div.caption", title),
        withheldIn(answer, "output", context) || (output === undefined ? remark("No output") : clampedIfVeryLong(ranked || values.view(output, style)))),
      artifacts?.members?.length !== 0 && !json.isNull(artifacts) && make("div.item-artifacts", make("div.caption", "Artifacts"), clamped(values.view(artifacts, style)))));
    side.element.append(make("div", chat && [
      running("Transcript", callsSection && button("jump", () => jumpTo(callsSection), "↑ Calls")),
      repeatsOutput(side) ? clamped(transcript.view(chat, style)) : transcript.view(chat, style),
    ]));
    return side.element;
  }

  // A pass^k is one figure for all of an arm's replicates.
  function overReplicates({ scores }, context) {
    const own = Object.entries(scores ?? {}).filter(([name]) => context.measures.get(name)?.of);
    return own.length > 0 && make("span.item-draws", own.map(([name, cell]) => make("span", `${name} `, context.mark(name, cell, 3))));
  }

  function columns(sides, context, style, callsSection) {
    const arms = [...new Set(sides.map((side) => side.answer.arm))].map((arm) => sides.filter((side) => side.answer.arm === arm));
    const cellsOf = (group) => group.map((side) => side.cell).filter((cell) => cell !== undefined);
    const tally = (group) => group.length > 1 && cellsOf(group).length > 0 && context.tally(context.measure, cellsOf(group), group[0].answer.arm);
    const heading = (group) => make("h3.item-arm", group[0].armName, " ",
      group[0].answer.arm === context.baseline && [make("span.badge", "baseline"), " "], tally(group), " ", context.versus?.(group[0].answer.arm),
      context.under?.(group[0].answer.arm), overReplicates(group[0].answer, context));
    const blocks = (side) => answerBlocks(side, context, { ...style, level: side.isRepeated ? 5 : 4 }, callsSection);
    if (arms.length === 1) return make("section", heading(sides), make("div.item-columns", sides.map(blocks)));
    const rows = 1 + 3 * Math.max(...arms.map((group) => group.length));
    const made = arms.map((group) => make("section.item-column", { tabIndex: -1 }, heading(group), group.map(blocks)));
    for (const column of made) column.style.gridRow = `span ${rows}`;
    // Where the arms do not fit in one row, a list of them leads to each.
    const index = make(arms.length > ARMS_IN_A_ROW ? "ul.item-index" : "ul.item-index.few", arms.map((group, n) =>
      make("li", button("jump", () => jumpTo(made[n]), group[0].armName), " ", tally(group) || group[0].mark())));
    return [index, make("div.item-columns", made)];
  }

  // The answer that others are held against: the best on the chosen measure, the baseline's if it ties.
  function bestOf(sides, context) {
    const isBaseline = (side) => side.answer.arm === context.baseline;
    return sides.reduce((best, side) => (side.merit > best.merit || (side.merit === best.merit && isBaseline(side) && !isBaseline(best)) ? side : best), sides[0]);
  }

  function callsOverview(sides, reference, context) {
    const callers = sides.filter((side) => side.calls);
    if (!callers.length || ![reference, ...callers].some((side) => side.calls?.length)) return undefined;
    const best = bestOf(callers, context);
    const { ignore = [] } = context.measures.get(context.measure)?.calls ?? {};
    const guide = reference.calls && (!best.passes || context.measures.get(context.measure).calls) ? reference : best;
    const shown = reference.calls ? [reference, ...callers] : callers;
    return make("section.item-calls", { tabIndex: -1 }, make("h3.caption", "Tool calls"),
      callers.some((side) => side.answer.cut?.includes("transcript")) && remark("A transcript was cut for length, so calls or arguments may be missing here."),
      evh.calls.contrast(callers.filter((side) => side.passes), callers.filter((side) => side.fails)),
      shown.length > 1 && remark("Matching calls share a row. Shaded cells depart from ", make("b", guide.name), guide.passes ? ", which passes." : ".",
        ignore.length > 0 && ` Tools in grey do not count for ${context.measure}.`),
      evh.calls.table(shown, guide, ignore));
  }

  // Gives the controls, and the section that they fill.
  function comparison(sides, reference, context) {
    const choices = [reference, ...sides].filter((side) => side.output !== undefined || side.calls);
    if (choices.length < 2) return [];
    const textOf = ({ output }) => (typeof output === "string" ? output : output && json.write(output, ""));
    const answers = choices.filter((side) => side !== reference);
    const isOneArm = answers.every((side) => side.answer.arm === answers[0].answer.arm);
    // Two runs of one arm open with their diff, from the earlier to the later.
    const [before, after] = (context.pair ?? []).map((arm) => answers.filter((side) => side.answer.arm === arm));
    const isRuns = before?.length > 0 && after.length > 0;
    const choice = isRuns ? "comparingRuns" : "comparing";
    const first = isRuns ? bestOf(before, context)
      : answers.length === 1 ? reference : (!isOneArm && answers.find((side) => side.answer.arm === context.baseline)) || bestOf(answers, context);
    const others = isRuns ? after : answers.filter((side) => side !== first);
    const second = others.find((side) => side.cell !== first.cell) ?? others.find((side) => textOf(side) !== textOf(first)) ?? others[0];
    const picker = (ariaLabel, side) => make("select", { ariaLabel, onchange: fill }, choices.map((one) => make("option", { selected: one === side }, one.name)));
    const pickers = [picker("Compare from", first), picker("Compare to", second)];
    const result = make("div");
    const section = make("section.item-diff", make("h3.caption", "Word diff"),
      make("div.item-pickers", make("span", make("span.diff-from", "only in"), " ", pickers[0]), make("span", make("span.diff-to", "only in"), " ", pickers[1])), result);
    const toggle = button("item-compare", () => {
      chosen[choice] = !chosen[choice];
      fill();
      pickers[0].scrollIntoView({ block: "nearest" });
    }, "Word diff");
    function fill() {
      toggle.ariaPressed = chosen[choice];
      section.hidden = !chosen[choice];
      if (section.hidden) return result.replaceChildren();
      const [a, b] = pickers.map((one) => choices[one.selectedIndex]);
      const hasCalls = a.calls && b.calls && a.calls.length + b.calls.length > 0;
      const lacking = [a, b].find((side) => side.output === undefined);
      const isRetyped = !lacking && typeof a.output !== typeof b.output && textOf(a) === textOf(b);
      return result.replaceChildren(make("div",
        hasCalls && [make("h4.caption", "Tool calls"), make("div.raw", evh.diff(evh.calls.asText(a.calls), evh.calls.asText(b.calls)))],
        !(hasCalls && [a, b].includes(reference)) && [
          hasCalls && make("h4.caption", "Output"),
          lacking ? remark(`${lacking.name} has no output to compare.`)
            : isRetyped ? remark("They read the same, but only one is text.") : evh.diff(textOf(a), textOf(b)),
        ],
        [a, b].some((side) => side.answer?.cut?.length || side.isCut) && remark("What was cut for length is not compared.")));
    }
    fill();
    return [toggle, section];
  }

  return function itemView(record, context) {
    const answers = record.answers ?? [];
    const sides = answers.map((answer) => sideOf(answer, answers, context));
    const label = values.read(record.label ?? undefined);
    const rules = context.measures.get(measureOf("calls", context))?.calls;
    const expected = rules ? transcript.expectedIn(json.at(label, rules.expectedPath)) : transcript.callsIn(json.unpacked(label));
    const reference = { name: "Reference", output: label, calls: expected, isCut: record.cut?.includes("label") };
    const [compare, differences] = comparison(sides, reference, context);
    const above = make("div"), below = make("div");
    const rawSwitch = button("item-raw", () => {
      chooseRaw(!chosen.raw);
      draw();
    }, "Raw text");
    function draw() {
      const style = { raw: chosen.raw, level: 4, withheld: context.withheld, grades: gradesIn(label, rankingIn(context), context), calls: rules && !rules.expectedPath && expected };
      for (const side of sides) side.element = make("div.item-answer");
      const calls = callsOverview(sides, reference, context);
      rawSwitch.ariaPressed = chosen.raw;
      above.replaceChildren(make("div", question(record, context, style)));
      below.replaceChildren(make("div", calls, sides.length > 0 && columns(sides, context, style, calls),
        make("div.item-withheld", withheldElsewhere([record, ...answers], context))));
    }
    draw();
    return make("div.item-view", make("div.item-tools", rawSwitch, compare), above, differences, below);
  };
})();
