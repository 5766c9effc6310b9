"""Drives reports in a headless browser.

usage: drive_page.py Chromium|Firefox SCRATCH_FOLDER [TEST...]
"""

import shutil
import sys
import unittest
from pathlib import Path

import browsers
from page_case import PageCase
from selenium.webdriver.common.keys import Keys

INPUTS = Path(__file__).resolve().parent
TESTS = INPUTS.parent.parent
SAMPLES = TESTS.parent / "samples"
SYNC = "--enable-insert-sync"


def make_kernel(lines, shape="8x32"):
    """Its body starts at line 4."""
    return (f"!tile = !pto.tile_buf<vec, {shape}xf32>\n"
            f"!view = !pto.partition_tensor_view<{shape}xf32>\n"
            "func.func @kernel(%in: !view, %out: !view) {\n" + "\n".join(lines) + "\nreturn\n}\n")


def make_copies(number, shape="8x32"):
    """Copies through `%t0`, `%t1` and so on, in three lines each."""
    return make_kernel([
        f"%t{index} = pto.alloc_tile : !tile\n"
        f"pto.tload ins(%in : !view) outs(%t{index} : !tile)\n"
        f"pto.tstore ins(%t{index} : !tile) outs(%out : !view)" for index in range(number)], shape)


class Selection(PageCase):
    def test_a_line_highlights_its_counterparts(self):
        self.open(INPUTS / "hostile.pto", SYNC)
        self.click("#pto-9")
        (counterpart,) = self.texts("#cpp .line.chosen")
        self.assertIn("TADD(sum, ", counterpart)
        self.assertEqual(self.boxes("chosen"), ["tadd, line 9"])
        self.assertIn(".py:7:3", self.text("#details"))
        self.assertIn("Flag MTE2 → V", self.text("#details"))

        self.click("#cpp .line", "TSTORE")
        self.assertEqual(self.lines("pto"), [10])

    def test_keys_reach_lines_names_and_ops(self):
        self.open(INPUTS / "hostile.pto", SYNC)
        self.press("#pto", Keys.HOME, Keys.DOWN * 6, Keys.RIGHT)
        self.assertEqual(self.texts("#pto .name.chosen"), ["%sum"] * 3)
        self.assertEqual(set(self.texts("#cpp .name.chosen")), {"sum"})
        (tile,) = self.texts("#plot .box.chosen")
        self.assertIn("%sum: 1024 bytes of vec at 1024", tile)

        self.press("#chart", Keys.END, Keys.LEFT)
        self.assertIn("tadd on V", self.text("#details"))
        self.press("#details button", Keys.TAB, Keys.ENTER)
        self.assertEqual(len(self.texts("#plot .arrow.chosen")), 1)
        self.assertEqual(self.lines("pto"), [8, 9])
        self.press("#chart", Keys.ESCAPE)
        self.assertEqual(self.texts(".chosen, .related"), [])

    def test_any_line_of_an_op_selects_it(self):
        self.open(INPUTS / "sum.pto")
        self.click("#pto-12")
        self.assertEqual(self.lines("pto"), [11, 12])
        self.assertEqual(self.boxes("chosen"), ["tadd, line 11"])
        self.click("#pto-7")
        self.assertEqual(self.lines("pto"), [7, 8])
        self.assertEqual(self.boxes("chosen"), ["%b"])

        self.open(SAMPLES / "softmax.pto")
        self.click("#pto .line", "  }")
        self.assertIn("scf.for", self.texts("#pto .line.chosen")[0])

    def test_a_use_before_a_colon_is_a_use(self):
        self.open(INPUTS / "sum.pto")
        self.click("#pto-12 .name")
        self.assertIn("defined at line 6", self.text("#details"))
        self.assertEqual(self.texts("#pto .name.chosen"), ["%a"] * 5)
        self.assertEqual(self.boxes("chosen"), ["%a", "tadd, line 11"])
        self.click("#pto-20 .name", "%a")
        self.assertIn("defined at line 17", self.text("#details"))

    def test_a_variable_may_hold_several_values(self):
        self.open(INPUTS / "sum.pto")
        self.click("#pto-19 .name")
        self.assertEqual(self.row("Same variable"), ["%b"])
        self.click("#cpp .name.chosen")
        self.assertEqual(set(self.texts("#pto .name.chosen")), {"%b", "%again"})

    def test_a_push_leads_to_its_pop_and_back(self):
        self.open(SAMPLES / "mixed.pto", SYNC)
        self.click("#pto .line", "tpush_to_aiv")
        self.assertIn("tpop_from_aic", self.texts("#pto .line.related")[0])
        self.click("#details button", "in matmul_relu_aiv")
        self.assertIn("tpop_from_aic", self.texts("#pto .line.chosen")[0])
        self.assertEqual(self.evaluate("element.value", "#function"), "matmul_relu_aiv")
        self.assertRegex(self.row("Pushed by")[0], "tpush, .* in matmul_relu_aic")

    def test_a_push_meets_its_turn_in_each_arm_of_a_branch(self):
        text = (SAMPLES / "mixed.pto").read_text()
        push = "  pto.tpush_to_aiv(%product : !acc) {split = 1}\n"
        arm = "%late = pto.tpop_from_aic {split = 1} -> !half\npto.tfree_from_aic {split = 1}\n"
        branch = f"%is = arith.cmpi eq, %row, %c0 : index\nscf.if %is {{\n{arm}}} else {{\n{arm}}}"
        text = text.replace(push, push * 2).replace("  %out_view =", f"{branch}\n%out_view =")
        self.open(self.write(text))
        self.click("#pto .line", "tpush_to_aiv")
        self.assertEqual(len(self.row("Popped by")), 1)
        self.press("#pto", Keys.DOWN)
        self.assertEqual([line[:5] for line in self.texts("#pto .line.related")], ["%late"] * 2)

    def test_panes_scroll_back_for_a_short_line(self):
        name = "%" + "long" * 40
        self.open(self.write(make_copies(1).replace("%t0", name).replace("%out", "%o")))
        self.press("#pto", Keys.HOME, Keys.DOWN * 5, Keys.RIGHT * 2)
        self.assertTrue(self.is_in_sight("#pto-6 .name.chosen"))
        self.assertGreater(self.evaluate("element.scrollLeft", "#pto"), 0)
        self.evaluate("element.scrollLeft = 300", "#cpp")
        self.press("#pto", Keys.UP)
        for pane in ("#pto", "#cpp"):
            self.assertEqual(self.evaluate("element.scrollLeft", pane), 0)

    def test_search_brings_a_tile_into_sight(self):
        self.open(self.write(make_copies(80)), SYNC)
        self.assertFalse(self.is_in_sight("#plot .box", "%t77:"))
        self.press("#pto", "/t77", Keys.ENTER)
        self.assertEqual(self.boxes("chosen"), ["%t77"])
        for selector in ("#plot .box.chosen", "#pto .name.chosen", "#cpp .name.chosen"):
            self.assertTrue(self.is_in_sight(selector), selector)
        # A tile that is picked in an op's line comes into sight too.
        self.click("#pto-185")
        self.click("#pto-185 .name", "%t60")
        self.assertTrue(self.is_in_sight("#plot .box.chosen", "%t60:"))

    def test_search_knows_every_name_of_a_value(self):
        self.open(INPUTS / "scale.pto")
        for query in ("Doub", "%1"):
            self.press("#pto", "/", query)
            self.click("#results li")
            self.assertEqual(self.texts("#pto .name.chosen"), ["%1"] * 3)
            self.assertIn("named doubled", self.text("#details"))
        self.press("#pto", "/nothing", Keys.ENTER)
        self.assertEqual(self.text("#results"), "Nothing has that name.")


class Flags(PageCase):
    def test_a_flag_shows_its_partner_ops_and_tiles(self):
        self.open(INPUTS / "sum.pto", SYNC)
        for call in ("set_flag", "wait_flag"):
            self.click("#cpp .line", f"{call}(PIPE_MTE2, PIPE_V")
            calls = [text.split("(")[0].strip() for text in self.texts("#cpp .line.chosen")]
            self.assertEqual(calls, ["TLOAD", "set_flag", "wait_flag", "TADD"])
            self.assertEqual(self.row("Orders"), ["tload, line 10", "tadd, line 11"])
            self.assertEqual(self.row("Protects"), ["%a", "%b"])
            self.assertEqual(self.boxes("related"), ["%a", "%b"])

    def test_a_carried_flag_shows_what_primes_and_drains_it(self):
        self.open(SAMPLES / "softmax.pto", SYNC)
        self.click("#cpp .line", "set_flag(PIPE_V, PIPE_MTE2, EVENT_ID1")
        calls = [text.split(",")[0] for text in self.row("C++")]
        self.assertEqual(calls, ["set_flag"] * 2 + ["wait_flag", "set_flag"] + ["wait_flag"] * 2)
        self.assertEqual(self.row("Protects"), ["%logits"])

    def test_a_flag_by_hand_shows_the_same(self):
        self.open(INPUTS / "race.pto")
        self.click("#cpp .line", "wait_flag")
        self.assertEqual(self.lines("pto"), [8, 9, 10, 11])
        self.assertEqual(self.row("Orders"), ["tload, line 8", "tadd, line 11"])
        self.assertEqual(self.row("Protects"), ["%x"])

    def test_every_barrier_is_drawn_and_counted(self):
        for flag in ("--enable-inject-barrier-all-sync", SYNC):
            self.open(SAMPLES / "softmax.pto", flag)
            number = sum("pipe_barrier" in text for text in self.texts("#cpp .line"))
            self.assertIn(f"{number} barriers", self.text("#summary"))
            places = "[...element.querySelectorAll('.arrow.barrier')].map((e) => e.getBBox().x)"
            self.assertEqual(len(set(self.evaluate(places, "#plot"))), number)

    def test_a_race_stands_out_among_flags_by_hand(self):
        self.open(INPUTS / "race.pto", "--verify-sync", status=1)
        self.assertEqual(self.boxes("fault"), ["tstore, line 12"])
        self.assertEqual(len(self.texts("#plot .arrow.fault")), 1)
        self.assertIn("set at line 9, awaited at line 10", " ".join(self.texts("#plot .reach")))


class Memory(PageCase):
    def test_a_tile_shows_which_share_its_bytes(self):
        self.open(self.write(make_copies(3, "128x256")), SYNC)
        self.click("#plot .box", "%t1:")
        self.assertEqual(self.boxes("related"), ["%t0", "%t2"])
        self.assertEqual(self.row("Shares bytes with"), [
            "%t0 (earlier, live at lines 5–6, bytes 0–131071)",
            "%t2 (later, live at lines 11–12, bytes 0–131071)"])
        self.click("#cpp .line", "wait_flag(PIPE_MTE3, PIPE_MTE2")
        self.assertEqual(self.row("Protects"), ["%t0", "%t1"])

    def test_doubled_and_scratch_tiles_have_a_pipe_and_slots(self):
        self.open(SAMPLES / "softmax.pto", SYNC)
        for tile, pipe in (("%logits:", "MTE2"), ("%result:", "V"), ("(scratch)", "V")):
            self.assertEqual(self.evaluate("element.dataset.pipe", "#plot .box", tile), pipe)
        self.assertLessEqual({"%logits [0]", "%logits [1]"}, set(self.texts("#plot text")))
        self.click("#plot .box", "%logits:")
        self.assertIn("2 slots of 8192 bytes of vec at 0 and 8192", self.text("#details"))
        self.click("#plot .box", "(scratch)")
        self.assertRegex(self.texts("#cpp .name.chosen")[0], "_tmp$")

    def test_an_overflow_shows_where_and_by_how_much(self):
        self.open(TESTS / "Memory/overflow-names-tiles.pto", status=1)
        self.assertIn("vec memory overflows", self.text("#problems"))
        self.assertIn("outs(%big", self.texts("#pto .line.chosen")[0])
        self.assertEqual(self.boxes("fault"), ["%big", "%left", "%right"])
        for place in ("#summary", "#plot .caption"):
            self.assertIn("verflows by 65536 bytes", self.texts(place)[0])

    def test_given_addresses_are_drawn(self):
        self.open(TESTS / "Memory/given-addresses.pto", "--pto-level=level3")
        self.assertIn("%same: 1024 bytes of vec at 4096", " ".join(self.texts("#plot .box")))
        self.assertIn("1 tile placed at run time", self.texts("#plot .caption")[0])


class Python(PageCase):
    def test_lines_are_linked_both_ways(self):
        self.open(INPUTS / "scale.pto", "--source-comments")
        for line in (4, 5):
            self.click(f"#python-{line}")
            self.assertEqual(self.lines("pto"), [7, 8])
            self.assertIn("TADD", self.texts("#cpp .line.chosen")[-1])
        self.click("#pto-6")
        self.assertEqual(self.lines("python"), [3])
        self.click("#cpp .line", "TSTORE")
        self.assertEqual(self.lines("python"), [6])
        self.click("#python-6 .name", "doubled")
        self.assertEqual(self.texts("#pto .name.chosen"), ["%1"] * 3)
        self.assertEqual(self.texts("#file option"), ["scale.py"])
        self.assertEqual(self.texts("img"), [])

    def test_the_pane_needs_the_flag(self):
        self.open(INPUTS / "scale.pto")
        self.assertFalse(self.is_in_sight("#python"))


class Timeline(PageCase):
    """test/Estimate/buffers-and-barriers.test works out the cycles of this kernel."""

    def open_stream(self, *flags):
        self.open(TESTS / "Estimate/Inputs/stream.pto", SYNC, "--double-buffer=false", *flags)

    def width(self, call):
        return self.evaluate("element.getBBox().width", "#tracks .event", call)

    def shares(self, pane):
        return self.evaluate("""[...element.querySelectorAll('[data-share]')].map((e) =>
            [+e.dataset.line, e.dataset.share])""", f"#{pane}")

    def test_widths_are_times(self):
        self.open_stream("--arg=n=2")
        self.assertEqual(self.text("#time-total"), "@stream: 1.04 µs, 1,932 cycles")
        self.assertEqual(len(self.texts("#tracks .event")), 6)
        self.assertAlmostEqual(self.width("TLOAD") / self.width("TEXP"), 280 / 128, places=2)
        before = self.width("TLOAD")
        self.press("#timeline", "+")
        self.assertAlmostEqual(self.width("TLOAD") / before, 1.5, places=2)
        self.click("#time button", "Fit")
        self.assertAlmostEqual(self.width("TLOAD"), before, places=2)
        self.assertNotRegex(self.text("#time-notes"), "Cut|Assumed")
        self.assertTrue(self.is_in_sight("#plot .box", "tload"))

    def test_the_critical_path_and_each_lines_share(self):
        self.open_stream("--arg=n=2")
        path = [text.split(",")[0] for text in self.texts("#tracks .step")]
        self.assertEqual(path, ["TLOAD", "TEXP", "TLOAD", "TEXP", "TSTORE"])
        # The second TEXP awaits the first store too, but its load comes later.
        self.assertEqual(len(self.texts("#tracks .flow")), 5)
        # 2 * 580, 2 * 159 and 450 of 1932 cycles.
        self.assertEqual(self.shares("pto"), [[10, "60%"], [11, "16%"], [12, "23%"]])
        self.assertIn("TLOAD", self.text(f"#cpp-{self.shares('cpp')[0][0]}"))
        self.assertEqual(self.texts("#shares li")[0], "60%TLOAD, line 10 · stream.py:3")
        self.click("#shares button", "TSTORE")
        self.assertEqual(self.lines("pto"), [12])
        self.assertEqual(len(self.texts("#tracks .event.chosen")), 2)
        self.assertIn("23% of the critical path, 450 cycles", self.text("#details"))
        self.assertIn("needs y from TEXP", self.row("Time")[0])

    def test_python_lines_have_shares(self):
        self.open(INPUTS / "scale.pto", SYNC, "--source-comments")
        self.assertEqual([line for line, _ in self.shares("python")], [3, 4, 6])

    def test_a_call_leads_to_its_line_and_to_what_it_awaits(self):
        self.open_stream("--arg=n=2")
        self.click("#tracks .event", "TEXP")
        self.assertEqual(self.lines("pto"), [11])
        self.assertEqual(self.boxes("chosen"), ["texp, line 11"])
        self.assertIn("keeps V busy for 128 cycles; done 31 later", self.text("#details"))
        self.assertEqual(self.row("Call"), [
            "After TLOAD on MTE2", "Before TSTORE on MTE3", "Before TLOAD on MTE2"])
        self.assertEqual(len(self.texts("#tracks .flow.chosen")), 3)
        self.press("#timeline", Keys.RIGHT)
        self.assertEqual(self.lines("pto"), [10])

    def test_defaults_and_a_cut_are_stated(self):
        self.open_stream()
        self.assertIn("n = 128. Set values with --arg NAME=VALUE.", self.text("#time-notes"))
        self.assertEqual(self.texts("#tracks .unknown"), [])
        for flags in ([], [f"--trace={self.scratch}/trace.json"]):
            self.open_stream("--arg=n=1000000", *flags)
            self.assertIn("Only the first 4,000 calls", self.text("#time-notes"))
            self.assertIn("739,000,454 cycles", self.text("#time-total"))
            self.assertEqual(self.shares("pto")[:2], [[10, "78%"], [11, "22%"]])
        self.press("#timeline", Keys.END)
        self.assertTrue(self.is_in_sight("#tracks .event.chosen"))
        self.assertEqual(len(self.texts("#tracks .unknown")), 3)

    def test_a_mixed_kernel_has_one_timeline(self):
        self.open(SAMPLES / "mixed.pto", SYNC)
        self.assertLessEqual({"cube M", "vector 0 V", "vector 1 V"},
                             set(self.texts("#track-names text")))
        self.click("#tracks .event", "TPUSH")
        self.click("#details button", "Before TPOP on vector 1")
        self.assertEqual(self.evaluate("element.value", "#function"), "matmul_relu_aiv")
        self.assertTrue(self.is_in_sight("#tracks .event.chosen"))

    def test_each_kernel_has_its_own(self):
        first, second = make_copies(1), make_copies(2).split("\n", 2)[2]
        self.open(self.write(first + second.replace("@kernel", "@other")), SYNC)
        for line, name, calls in ((5, "@kernel", 2), (11, "@other", 4)):
            self.click(f"#pto-{line}")
            self.assertIn(name, self.text("#time-total"))
            self.assertEqual(len(self.texts("#tracks .event")), calls)
            self.assertEqual(self.shares("pto")[0][0], line)

    def test_a_hang_is_told_in_its_place(self):
        self.open(self.write(make_kernel(["pto.wait_flag [<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]"])))
        self.assertEqual(self.texts("#problem-list li"), [])
        self.click("#time-notes button", "the kernel hangs here")
        self.assertEqual(self.lines("pto"), [4])

    def test_a_hang_costs_other_kernels_nothing(self):
        hangs = make_kernel(["pto.wait_flag [<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]"])
        other = make_copies(1).split("\n", 2)[2].replace("@kernel", "@other")
        for flags, status in (([], 0), (["--estimate"], 1)):
            self.open(self.write(hangs + other), *flags, status=status)
            self.click("#pto-9")
            self.assertEqual(len(self.texts("#tracks .event")), 2)
            self.click("#pto-4")
            self.assertIn("the kernel hangs here", self.text("#time-notes"))

    def test_a_folded_drawing_follows_the_selection(self):
        self.open_stream("--arg=n=2")
        self.click("#time .fold")
        self.assertFalse(self.is_in_sight("#tracks .event"))
        self.click("#pto-11")
        self.click("#time .fold")
        self.assertTrue(self.is_in_sight("#tracks .event.chosen", "TEXP"))


class Page(PageCase):
    def test_several_errors_are_counted_and_clip_nothing(self):
        wrong = ["pto.tmatmul ins(%t, %t : !tile, !tile) outs(%t : !tile)"] * 7
        self.open(self.write(make_kernel(["%t = pto.alloc_tile : !tile", *wrong])), status=1)
        self.assertEqual(self.text("#problem-count"), "7 errors")
        self.assert_details_are_whole()
        self.open(TESTS / "Memory/overflow-names-tiles.pto", status=1)
        self.assert_details_are_whole()

    def assert_details_are_whole(self):
        hidden = """[element.getBoundingClientRect().bottom - innerHeight,
                     element.scrollHeight - element.clientHeight]"""
        self.assertLess(max(self.evaluate(hidden, "#details")), 1)
        self.assertTrue(self.is_in_sight("#pto .line.chosen"))

    def test_an_early_error_replaces_the_page(self):
        good = make_copies(1)
        self.open(self.write(good))
        for text, line in (
            (good.replace("outs(%t0", "outs((%t0"), 5),  # The parser refuses it,
            (good.replace("return", "return %t0 : !tile"), 7),  # the verifier,
            (good.replace("return", "(" * 100_000), 7),  # or the limits on input.
        ):
            self.open(self.write(text), status=1)
            self.assertIn(f"Line {line}: ", self.text("#problems"))
            self.assertEqual(self.lines("pto", "faulty"), [line])
            self.assertEqual(self.texts("#cpp .line"), [])
        self.open(self.write(""), status=1)
        self.assertIn("found an empty file", self.text("#problems"))

    def test_hostile_text_stays_text(self):
        name = "<img src=x onerror=document.title='ran'>.pto"
        self.open(Path(shutil.copy(INPUTS / "hostile.pto", self.scratch / name)))
        self.press("#pto", Keys.HOME, Keys.DOWN * 8, "/svg")
        self.assertIn("</script><img src=x", self.text("#details"))
        self.assertIn("<svg onload", self.text("#results"))
        self.assertIn("</script><script>", self.texts("#pto-1")[0])
        self.assertEqual(self.browser.run("return document.title"), name)
        self.assertEqual(self.texts("img, [onload], [onerror]"), [])
        self.assertEqual(len(self.texts("script")), 2)

    def test_both_themes(self):
        self.open(INPUTS / "hostile.pto")
        colours = set()
        for _ in ("light", "dark"):
            self.press("#theme", Keys.DOWN)
            colours.add(self.evaluate("getComputedStyle(element).backgroundColor", "body"))
        self.assertEqual(len(colours), 2)


def main():
    _, name, folder, *tests = sys.argv
    PageCase.scratch = Path(folder).resolve()
    PageCase.scratch.mkdir(parents=True, exist_ok=True)
    PageCase.browser = getattr(browsers, name)(PageCase.scratch)
    try:
        PageCase.set_viewport(1280, 720)
        unittest.main(argv=[name, *tests])
    finally:
        PageCase.browser.quit()


main()
