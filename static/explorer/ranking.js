// A retriever's output as a ranked list, with the entries that the reference holds relevant marked.
// It reads ids and grades as measures/ranked_ids.py does, and marks nothing where it cannot.
"use strict";

evh.rankedList = (() => {
  const { make, remark, plain, clamped } = evh.parts;
  const { json, values } = evh;
  const { get, items, isNull } = json;
  const ID_KEYS = ["id", "_id", "doc_id"];
  const GRADE_KEYS = ["grade", "relevance", "score"];
  const TEXT_KEYS = ["title", "text", "content", "page_content"];
  const MOST_ENTRIES = 1000;

  const firstKey = (node, keys) => keys.find((key) => !isNull(get(node, key)));

  function idOf(entry) {
    const node = entry.members ? get(entry, firstKey(entry, ID_KEYS)) : entry;
    if (typeof node === "string") return node.normalize().trim() || undefined;
    return /^-?\d/.test(node?.literal) ? node.literal.replace(/\.0+$/, "") : undefined;
  }

  const gradeOf = (node) => Number({ true: 1, false: 0 }[node.literal] ?? node.literal ?? node);

  function graded(member) {
    const isGrades = member.members && !member.isList && !firstKey(member, ID_KEYS);
    if (isGrades) return member.members.filter(([, grade]) => !isNull(grade)).map(([id, grade]) => [idOf(id), gradeOf(grade)]);
    const key = firstKey(member, GRADE_KEYS);
    return [[idOf(member), key ? gradeOf(get(member, key)) : 1]];
  }

  // A map from id to grade. An object with an `id` may be a larger label, of which a measure reads a part.
  function gradesIn(label, path) {
    const node = json.at(label, path);
    if (isNull(node) || firstKey(node, ID_KEYS)) return undefined;
    const pairs = (node.isList ? items(node).map(json.unpacked) : [node]).flatMap(graded);
    const isRead = ([id, grade]) => id !== undefined && !/^[[{]/.test(id) && Number.isFinite(grade);
    return pairs.length && pairs.every(isRead) ? new Map(pairs) : undefined;
  }

  function entryView(entry, { rank, id, grade, isGraded }, style) {
    const texts = TEXT_KEYS.filter((key) => typeof get(entry, key) === "string");
    const shown = [id !== undefined && firstKey(entry, ID_KEYS), ...texts];
    const members = entry.members?.filter(([key]) => !shown.includes(key));
    const rest = entry.members ? members.length > 0 && { ...entry, members } : id === undefined && entry;
    return make(grade > 0 ? "li.ranked.relevant" : "li.ranked", make("span.ranked-place", rank ? String(rank) : "–"),
      make("div", texts.map((key) => clamped(plain(get(entry, key)))),
        make(texts.length ? "div.ranked-id" : "div", make("bdi", id ?? "No id"), " ",
          grade > 0 && make("span.ranked-mark", `✓ relevant${isGraded ? `, grade ${grade}` : ""}`), !rank && make("span.ranked-id", "repeat, not counted")),
        rest && clamped(values.data(rest, style))));
  }

  // Nothing, unless the value is a list to rank.
  function view(value, grades, style) {
    const entries = items(json.unpacked(value));
    if (style.raw || !entries.length || entries.length > MOST_ENTRIES) return undefined;
    const isGraded = [...(grades?.values() ?? [])].some((grade) => grade > 0 && grade !== 1);
    const seen = new Set();
    const rows = entries.map((entry) => {
      const id = idOf(entry), isRepeat = seen.has(id);
      seen.add(id ?? Symbol());
      return entryView(entry, { rank: !isRepeat && seen.size, id, grade: !isRepeat && grades?.get(id), isGraded }, style);
    });
    return make("div", make("ol.ranking", rows), !grades && remark("The relevant entries are not marked, since this page lacks the reference or the measure’s settings."));
  }

  // The relevant ids, side by side.
  function reference(grades) {
    const isGraded = [...grades.values()].some((grade) => grade !== 1);
    return make("div", remark(isGraded ? "Ids and their grades" : "Relevant ids"),
      make("ul.ranking-ids", [...grades].map(([id, grade]) => make("li", make("bdi", id), isGraded && `: ${grade}`))));
  }

  return { gradesIn, view, reference };
})();
