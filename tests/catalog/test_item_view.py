"""The item view, drawn in real Chromium from synthetic records."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.item_page import as_json, item_page, show

MARKUP = "</script><img src=x onerror=alert(1)>"
POLICY = "# Policy\n\n" + "\n\n".join(f"Rule {n}." for n in range(40))


def answer(arm="new", replicate=0, correct=1, **parts):
    return {"arm": arm, "replicate": replicate, "scores": {"correct": correct}, **parts}


def call(name, id="c", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": id, "type": "function", "function": function}


def asks(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def result(content, id="c", **rest):
    return {"role": "tool", "tool_call_id": id, "content": content, **rest}


def trial(replicate, correct, *steps):
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": "Book it."}]
    for made, outcome in steps:
        messages += [asks(made), result(outcome)]
    return answer("new", replicate, correct, output="Done.", transcript=as_json(messages))


FIND = (call("find", user="mia"), '{"trips": [{"id": 7}]}')
BOOK = (call("book", cabin="economy", bags=[1]), "Booked")
TRIALS = [
    trial(0, 0, FIND, (call("book", cabin="economy", bags=[2]), "Error: too many bags")),
    trial(1, 1, FIND, BOOK),
    trial(2, 0, (call("cancel", trip=7), "Cancelled"), BOOK),
]
EVERYTHING = {
    "input": as_json({"question": "Which **city**?", "context": "A long passage. " * 9, "k": 3}),
    "label": "Paris",
    "note": "Checked twice",
    "url": "https://example.org/source",
    "fields": {"lang": "en", MARKUP: MARKUP, "long": "x" * 300},
    "answers": [
        answer(
            "old",
            output="## It is\n**Paris**\n\n| a | b |\n|-|-|\n| " + "w" * 200 + " | 2 |",
            scores={"style": 0.43, "latency_ms": 1834, "correct": 1},
            rationales={"style": "Too curt."},
            usage={"cost_usd": 0.00123, "latency_ms": 1834, "tokens_in": 1200, "tokens_out": 1},
            artifacts=as_json({"retrieved": [{"doc": "d1"}]}),
        ),
        answer("n" * 90, correct=0, output="It is Lyon", scorer_errors={"style": "KeyError"}),
        answer(MARKUP, correct="error", output=None, error="timeout", error_detail="after 30 s"),
    ],
}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with item_page(tmp_path_factory.mktemp("view")) as page:
        yield page


@pytest.fixture
def page(opened):
    opened.evaluate("localStorage.clear()")
    opened.reload()
    opened.set_viewport_size({"width": 1280, "height": 800})
    opened.emulate_media(media="screen", color_scheme="light")
    return opened


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def boxes(locator):
    return [one.bounding_box() for one in locator.all()]


def test_every_part_of_a_record_is_shown(page):
    view = show(page, **EVERYTHING)
    text = view.inner_text()
    for part in (
        *("Which city?", "Checked twice", MARKUP, "baseline", "0.43", "Too curt.", "$0.00123"),
        *("1.83 s", "1,200 tokens in", "1 token out", "d1", "KeyError", "timeout", "after 30 s"),
    ):
        assert part in text
    assert words(view.locator(".labelled dt")) == ["question", "context", "k"]
    assert words(view.locator(".item-scores").first.locator("dt")) == ["correct", "style"]
    assert view.get_by_role("link").get_attribute("href") == "https://example.org/source"


@pytest.mark.parametrize("url", ["javascript:alert(1)", "mailto:a@example.org", "//example.org"])
def test_a_source_that_is_no_web_address_is_text(page, url):
    view = show(page, input="q", url=url)
    assert url in view.inner_text() and view.get_by_role("link").count() == 0


@pytest.mark.parametrize(
    ("record", "columns"), [(EVERYTHING, ".item-column"), ({"answers": TRIALS}, ".item-answer")]
)
def test_arms_or_one_arms_replicates_are_equal_columns_that_stack_on_a_phone(page, record, columns):
    view = show(page, **record)
    wide = boxes(view.locator(columns))
    assert len(wide) == 3 and len({(box["y"], round(box["width"])) for box in wide}) == 1
    page.set_viewport_size({"width": 375, "height": 700})
    assert len({box["x"] for box in boxes(view.locator(columns))}) == 1


def test_many_arms_wrap_at_a_readable_width_with_every_replicate(page):
    answers = [answer(f"a{n}", r, r, output=f"said {n}.{r}") for n in range(65) for r in (0, 1)]
    view = show(page, answers=answers)
    assert words(view.locator(".item-output .md")) == [one["output"] for one in answers]
    assert words(view.locator(".item-arm"))[64] == "a64 1 of 2 pass"
    assert view.locator(".item-column").last.bounding_box()["width"] > 250
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    view.get_by_role("button", name="a64").click()
    expect(view.get_by_text("said 64.1")).to_be_in_viewport()


def test_a_long_output_keeps_the_name_of_its_arm_in_sight(page):
    view = show(page, answers=[answer(arm, output="line\n" * 400 + "end") for arm in "ab"])
    page.mouse.wheel(0, 3000)
    expect(view.get_by_role("heading", name="b")).not_to_be_in_viewport()
    expect(view.get_by_text("Output b ✓ pass")).to_be_in_viewport()


def test_empty_null_missing_withheld_and_cut_are_told_apart(page):
    view = show(
        page,
        withheld={"input": "raw_inputs"},
        label="long… [cut: 9 characters in all]",
        cut=["label"],
        answers=[
            answer("a", output=""),
            answer("b", output=" \n"),
            answer("c", output=None),
            answer("d"),
            answer("e", withheld={"output": "raw_outputs"}),
            answer("f", output="long…", cut=["output"]),
        ],
    )
    assert words(view.locator(".item-output > :last-child")) == [
        *("Empty text", 'Only white space: " \\n"', "null", "No output"),
        *("Withheld: outputs (raw_outputs).", "long…"),
    ]
    assert "raw_inputs" in view.locator(".item-input").inner_text()
    assert words(view.locator(".item-cut")) == [
        "Cut for length: reference. This prints the whole: evh inspect g --item i",
        "Cut for length: output. This prints the whole: evh inspect g --item i --arm f",
    ]


def test_other_withheld_parts_get_one_sentence_for_each_cause(page):
    reasons = {f"rationales.{name}": "judge_rationales" for name in ("correct", "style")}
    record = {
        "withheld": {"input": "raw_inputs", "fields.$&": "private_field", "note": "label_notes"},
        "answers": [answer(arm, withheld={"artifacts": "artifacts", **reasons}) for arm in "ab"],
    }
    assert words(show(page, **record).locator(".item-withheld p")) == [
        "This site does not publish the field $& (private_field).",
        "This site does not publish label notes, artifacts or reasons for scores, if there are any"
        " (label_notes, artifacts, judge_rationales).",
    ]
    page.evaluate("context.isHidden = true")
    assert words(show(page, **record).locator(".item-input p, .item-withheld p")) == [
        "The dataset is hidden.",
        "The dataset is hidden, so this site does not publish the field $&, label notes, artifacts"
        " or reasons for scores, if there are any.",
    ]


def test_a_score_says_when_lower_is_better_and_an_arm_how_it_stands(page):
    page.evaluate("""() => {
      context.tally = (measure, cells, arm) => `tally of ${arm}`;
      context.versus = (arm) => (arm === "old" ? "" : score("", `${arm} is worse`));
    }""")
    scores = {"style": 2, "harm": 3, "toxic": 0, "cost_usd": 4}
    trials = [answer("new", n, scores={"correct": 0, "harm": "scorer_error"}) for n in (0, 1)]
    view = show(page, answers=[answer("old", scores=scores), *trials, answer("one")])
    assert words(view.locator(".item-scores > :has-text('lower')")) == ["harm 3 lower is better"]
    assert words(view.locator(".item-arm")) == [
        *("old baseline", "new tally of new new is worse", "one one is worse")
    ]


@pytest.mark.parametrize("gap", ["error", "timed_out", "absent"])
def test_a_call_without_an_answer_says_so_once(page, gap):
    scores = dict.fromkeys(["cost_usd", "latency_ms", "style", "correct"], gap)
    unscored = {"correct": "scorer_error", "style": "scorer_error", "cost_usd": "not_applicable"}
    view = show(page, answers=[answer("a", scores=scores), answer("b", scores=unscored)])
    assert words(view.locator(".item-scores")) == [
        *(f"correct {gap}", "correct scorer_error style scorer_error")
    ]


@pytest.mark.parametrize("gap", ["absent", "not_applicable", "scorer_error"])
def test_only_a_scorers_own_failure_is_called_one(page, gap):
    view = show(page, answers=[answer(correct=gap, scorer_errors={"correct": "no context"})])
    (said,) = words(view.locator(".item-reason"))
    assert said.startswith("The scorer failed") == (gap == "scorer_error")


def test_a_very_long_output_is_clamped_and_whole(page):
    text = "".join(f"Line {n}  of many.\n\n" for n in range(12_000)) + "The last words"
    answers = [answer("a", output=text), answer("b", output="Eight thousand.\n" * 500)]
    draw = "(record) => put(evh.itemView(record, context)).innerText.includes('The last words')"
    assert page.evaluate(draw, {"answers": answers})
    expect(page.get_by_role("button", name="Show all")).to_have_count(1)
    long, usual = boxes(page.locator(".item-output"))
    assert long["height"] < 700 and usual["height"] > 5000
    expect(page.locator(".unshaped")).to_have_count(0)
    assert page.locator(".item-output .plain").inner_text() == text
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".piece").first).to_be_in_viewport()
    page.get_by_role("button", name="Show less").click()
    page.locator(".piece").last.evaluate("(found) => found.scrollIntoView()")
    expect(page.get_by_role("button", name="Show less")).to_be_in_viewport()
    expect(page.locator(".piece").last).to_be_in_viewport()


def test_a_very_long_output_is_copied_as_written_at_once(page):
    text = "Two  spaces.\n\n" * 15_000 + "End"
    copy = """(record) => {
      getSelection().selectAllChildren(put(evh.itemView(record, context)).querySelector(".plain"));
      dispatchEvent(new Event("copy"));
      return String(getSelection());
    }"""
    is_whole = page.evaluate(copy, {"answers": [answer(output=text)]}) == text
    assert is_whole


def test_a_very_long_turn_or_argument_is_clamped_too(page):
    text = "word\n" * 7000
    messages = [{"role": "user", "content": text}, asks(call("save", text=text))]
    view = show(page, answers=[answer(transcript=as_json(messages))])
    assert view.locator(".turns").bounding_box()["height"] < 1300
    assert view.locator(".turns").text_content().count(text.strip()) == 2


def test_code_without_a_fence_is_shown_as_written(page):
    code = "def f(*a, **b):\n    return `a`\n\n# main\nprint(f())"
    shown = show(page, answers=[answer(output=code)]).locator(".item-output > :last-child")
    assert shown.inner_text() == code
    assert "monospace" in shown.evaluate("(one) => getComputedStyle(one).fontFamily")


def test_raw_text_is_one_key_away_and_is_remembered(page):
    view = show(page, **EVERYTHING)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Raw text", pressed=True)).to_be_focused()
    assert EVERYTHING["answers"][0]["output"] in view.inner_text()
    page.reload()
    assert "**next**" in show(page, input="the **next** item").inner_text()


def test_results_go_with_their_calls_though_ids_repeat(page):
    messages = [
        *(asks(call("never")), asks(call("first")), result("one")),
        asks(call("second"), call("third"), call("fourth", id="d")),
        *(result("four", id="d", is_error=True), result("two"), result(""), result("stray")),
    ]
    view = show(page, answers=[answer(transcript=as_json(messages))])
    assert words(view.locator(".call")) == [
        "1 never {} No result is recorded.",
        "2 first {} RESULT one",
        "3 second {} RESULT two",
        "4 third {} RESULT Empty text",
        "5 fourth {} ✗ ERROR four is_error: true",
    ]
    assert words(view.locator(".turn"))[-1] == "TOOL RESULT, WITH NO CALL stray tool_call_id: c"


def test_no_part_of_a_message_is_dropped_and_an_input_reads_as_turns_too(page):
    image = {"type": "image_url", "image_url": {"url": "https://example.org/cat.png"}}
    broken = {"id": "c", "index": "m1", "function": {"name": "f", "arguments": '{"m2', "x": "m3"}}
    messages = [
        {"role": "system", "withheld": "system_config"},
        {"role": "user", "name": "m4", "content": [{"type": "text", "text": "m5"}, image, "m6"]},
        {"role": "assistant", "reasoning": "m7", "content": None, "tool_calls": [broken]},
        result([{"type": "text", "text": "m8"}], took="m9"),
        {"role": "critic", "content": [{"type": "reasoning", "reasoning": "m10", "sig": "m11"}]},
    ]
    view = show(page, input=as_json(messages))
    assert view.locator(".turn").count() == 4
    for part in ("system_config", "IMAGE, NOT LOADED", "cat.png", *(f"m{n}" for n in range(1, 12))):
        assert part in view.inner_text()


def test_the_table_of_calls_shows_where_trials_left_the_one_that_passed(page):
    view = show(page, answers=TRIALS)
    assert "depart from Replicate 2, which passes" in view.inner_text()
    assert [words(row.locator("th, td")) for row in view.locator(".calls tr").all()] == [
        ["Tool", "Replicate 1 ✗ fail", "Replicate 2 ✓ pass", "Replicate 3 ✗ fail"],
        ["find mia", "Call 1", "Call 1", "not called"],
        ["cancel 7", "–", "–", "Call 1 extra"],
        [
            "book economy",
            "Call 2 differs bags[0]: 2 ✗ Error: too many bags",
            "Call 2 bags[0]: 1",
            "Call 2",
        ],
    ]
    view.get_by_role("button", name="Call 2", exact=True).first.press("Enter")
    expect(view.locator(".call.failed")).to_be_focused()
    expect(view.locator(".call.failed")).to_be_in_viewport()
    view.get_by_role("button", name="↑ Calls").first.press("Enter")
    expect(view.locator(".item-calls")).to_be_focused()


def test_calls_are_held_against_a_reference_that_lists_them_when_none_passes(page):
    label = as_json([{"name": "book", "arguments": {"bags": [1], "cabin": "economy"}}])
    view = show(page, label=label, answers=[TRIALS[0], TRIALS[2]])
    assert words(view.locator(".item-label")) == ["REFERENCE 1 book bags: [1] cabin: economy"]
    assert "depart from Reference." in view.inner_text()
    assert words(view.locator(".calls tr").last.locator("td")) == [
        *("Expected bags[0]: 1", "Call 2 differs bags[0]: 2 ✗ Error: too many bags", "Call 2")
    ]
    view.get_by_role("button", name="Word diff").click()
    view.get_by_label("Compare from").select_option("Reference")
    view.get_by_label("Compare to").select_option("Replicate 3")
    assert words(view.locator("del, ins")) == ["cancel(trip: 7)"]


def test_of_several_tries_the_one_that_worked_is_paired_with_a_call_that_worked(page):
    tries = [(call("book", bags=[3]), "Error: too many"), (call("book", bags=[2]), "Booked")]
    view = show(page, answers=[trial(0, 1, BOOK), trial(1, 0, *tries)])
    assert words(view.locator(".calls-remark")) == ["extra", "differs"]


def test_long_arguments_show_the_same_stretch_around_their_difference(page):
    query = f"select {'a, ' * 30}b from t where {'c and ' * 9}n > 1"
    queries = [query, query.replace("1", "2"), query.replace("from t", "from u")]
    trials = [trial(n, 1, (call("sql", q=q), "")) for n, q in enumerate(queries)]
    assert words(show(page, answers=trials[:2]).locator("td .calls-argument")) == [
        *("q: …d c and n > 1", "q: …d c and n > 2")
    ]
    guide, *others = words(show(page, answers=trials).locator("td .calls-argument > :last-child"))
    assert guide == f"{others[1].replace('from u', 'from t')} {others[0].replace('2', '1')}"


def test_an_error_that_repeats_takes_one_line(page):
    steps = [(call("book", n=1), f"Error: {'no seat is free, ' * 5}")] * 3
    view = show(page, answers=[trial(n, 1, *steps) for n in range(3)])
    first, *again = (box["height"] for box in boxes(view.locator("td [title^=Error]")))
    assert len(again) == 8 and max(again) < 25 < first


def test_the_calls_that_set_failing_answers_apart_are_listed_first(page):
    refused, changed = ((call("change", to="LAS"), said) for said in ("Error: full", "Changed"))
    looks = [(call("find", user=f"u{n}"), "None") for n in range(4)]
    answers = [
        trial(0, 0, FIND, changed, *looks),
        trial(1, 1, FIND, refused, BOOK, (call("chat"), "Hello")),
        trial(2, 1, FIND, BOOK),
        trial(3, 0, FIND, BOOK, (call("pay"), "Error: declined"), changed),
        trial(4, "scorer_error", (call("unjudged"), "Done")),
    ]
    only, missed = show(page, answers=answers).locator(".calls-contrast > div").all()
    assert words(only.locator("h4, li, p")) == [
        "Only failing answers completed these calls",
        "change to: LAS Replicate 1, call 2, Replicate 4, call 4"
        " · no passing answer completed a call to this tool",
        *("find user: u3 Replicate 1, call 6", "find user: u2 Replicate 1, call 5"),
        "And 2 more such calls.",
    ]
    assert words(missed.locator("li")) == [
        "book cabin: economy bags[0]: 1 Replicate 2, call 3, Replicate 3, call 2"
        " · not by Replicate 1"
    ]
    only.get_by_role("button", name="Replicate 4").press("Enter")
    expect(page.locator(".item-answer").nth(3).locator(".call").last).to_be_focused()
    for alike in ([answers[0], answers[3]], answers[1:3], [answers[2], trial(0, 0, BOOK, FIND)]):
        assert show(page, answers=alike).locator(".calls-contrast").count() == 0


def test_the_table_of_calls_leaves_out_those_that_an_arm_was_given(page):
    earlier, own = asks(call("wipe")), asks(call("find"))
    traced = answer("live", transcript=as_json([earlier | {"in_history": True}, own]))
    sent = answer(transcript=as_json([earlier, own]), usage={"tool_call_count": 1})
    view = show(page, answers=[traced, sent])
    assert words(view.locator(".calls tr").last.locator("th, td")) == ["find", "Call 2", "Call 2"]
    assert "wipe" not in view.locator(".item-calls").inner_text()
    assert view.locator(".call").count() == 4
    assert view.locator(".turn .caption", has_text="in an earlier turn").count() == 1
    assert "in_history" not in view.inner_text()


def test_the_table_of_calls_owns_up_to_a_cut_transcript(page):
    view = show(page, answers=[{**TRIALS[0], "cut": ["transcript"]}, TRIALS[1]])
    assert "may be missing" in view.locator(".item-calls").inner_text()


def test_a_long_message_is_clamped_until_asked_for_found_or_printed(page):
    view = show(page, answers=TRIALS)
    expect(view.get_by_role("button", name="Show all")).to_have_count(3)
    frames = view.locator(".turn-setting .clamp-frame")
    assert all(box["height"] < 200 for box in boxes(frames))
    view.get_by_role("button", name="Show all").first.press("Enter")
    frames.nth(1).get_by_text("Rule 39.").evaluate("(found) => found.scrollIntoView()")
    expect(view.get_by_role("button", name="Show less")).to_have_count(2)
    assert [box["height"] > 900 for box in boxes(frames)] == [True, True, False]
    page.emulate_media(media="print")
    assert frames.last.bounding_box()["height"] > 600


def test_any_two_answers_or_the_reference_can_be_compared(page):
    view = show(page, label="in Paris", answers=[answer("old", output="in Lyon"), *TRIALS])
    view.get_by_role("button", name="Word diff").click()
    view.get_by_label("Compare from").select_option("Reference")
    view.get_by_label("Compare to").select_option("old")
    assert words(view.locator("del, ins")) == ["Paris", "Lyon"]
    view = show(page, answers=TRIALS)
    assert words(view.locator("del, ins")) == ["1", "2"]
    assert "They are the same." in view.locator(".item-diff").inner_text()


def test_right_to_left_text_runs_right_to_left(page):
    view = show(page, input="שלום עולם\n\n- אחד\n\nHello", label=as_json({"a": "مرحبا"}))
    blocks = view.locator(".md > *, .json-string")
    directions = blocks.evaluate_all("(all) => all.map((one) => getComputedStyle(one).direction)")
    assert directions == ["rtl", "rtl", "ltr", "rtl"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_the_view_is_accessible_and_fits_the_screen(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    view = show(page, **{**EVERYTHING, "answers": [*EVERYTHING["answers"], *TRIALS[:2]]})
    view.get_by_role("button", name="Word diff").click()
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert found.violations_count == 0, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") == width
