"""Drives reports in headless Chromium.

usage: drive_page.py SCRATCH_FOLDER
"""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

INPUTS = Path(__file__).resolve().parent
SCRATCH = Path(sys.argv[1]).resolve()
# Chromium needs no network for a file, and should not try to reach one.
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1400,1000""".split()


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        service = Service(shutil.which("chromedriver"))
        cls.browser = webdriver.Chrome(service=service, options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, source, *flags, status=0):
        report = SCRATCH / f"{self._testMethodName}.html"
        command = ["ptoas", source, f"--report={report}", *flags]
        self.assertEqual(subprocess.run(command, capture_output=True).returncode, status)
        self.browser.get(report.as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, selector, *keys):
        self.find(selector).send_keys(*keys)

    def open_twice(self):
        self.open(INPUTS / "hostile.pto", "--enable-insert-sync")

    def test_a_line_highlights_its_counterparts(self):
        self.open_twice()
        self.browser.execute_script("arguments[0].click()", self.find("#pto-9"))
        (counterpart,) = self.texts("#cpp .line.chosen")
        self.assertIn("TADD(sum, ", counterpart)
        self.assertEqual(self.texts("#plot .box.chosen"), ["tadd, line 9"])
        self.assertIn(".py:7:3", self.find("#details").text)
        self.assertIn("Flag MTE2 → V", self.find("#details").text)

        self.browser.find_element(By.XPATH, "//*[@id='cpp']//span[.='TSTORE']").click()
        (counterpart,) = self.texts("#pto .line.chosen")
        self.assertIn("pto.tstore", counterpart)

    def test_keys_reach_lines_names_and_ops(self):
        self.open_twice()
        self.press("#pto", Keys.HOME, Keys.DOWN * 6, Keys.RIGHT)
        self.assertEqual(self.texts("#pto .name.chosen"), ["%sum"] * 3)
        self.assertEqual(set(self.texts("#cpp .name.chosen")), {"sum"})
        (tile,) = self.texts("#plot .box.chosen")
        self.assertIn("%sum: 1024 bytes of vec at 1024", tile)

        self.press("#chart", Keys.END, Keys.LEFT)
        self.assertIn("tadd on V", self.find("#details").text)
        self.press("#details button", Keys.ENTER)
        self.assertEqual(len(self.texts("#plot .arrow.chosen")), 1)
        self.assertEqual(len(self.texts("#pto .line.chosen")), 2)
        self.press("#chart", Keys.ESCAPE)
        self.assertEqual(self.texts(".chosen"), [])

    def test_hostile_text_stays_text(self):
        name = "<img src=x onerror=document.title='ran'>.pto"
        shutil.copy(INPUTS / "hostile.pto", SCRATCH / name)
        self.open(SCRATCH / name)
        self.press("#pto", Keys.HOME, Keys.DOWN * 8)
        self.assertIn("</script><img src=x", self.find("#details").text)
        self.assertIn("</script><script>", self.texts("#pto-1")[0])
        self.assertEqual(self.browser.title, name)
        self.assertEqual(self.texts("img, [onload], [onerror]"), [])
        self.assertEqual(len(self.texts("script")), 2)

    def test_an_overflow_shows_where(self):
        self.open(INPUTS.parent.parent / "Memory/overflow-names-tiles.pto", status=1)
        self.assertIn("vec memory overflows", self.find("#problems").text)
        self.assertIn("outs(%big", self.texts("#pto .line.chosen")[0])
        culprits = [text.split(":")[0] for text in self.texts("#plot .box.fault")]
        self.assertEqual(sorted(culprits), ["%big", "%left", "%right"])

    def test_given_addresses_are_drawn(self):
        self.open(INPUTS.parent.parent / "Memory/given-addresses.pto", "--pto-level=level3")
        self.assertIn("%same: 1024 bytes of vec at 4096", " ".join(self.texts("#plot .box")))
        self.assertIn("1 tile placed at run time", self.texts("#plot .caption")[0])

    def test_a_race_stands_out_among_flags_by_hand(self):
        self.open(INPUTS / "race.pto", "--verify-sync", status=1)
        self.assertEqual(self.texts("#plot .box.fault"), ["tstore, line 12"])
        self.assertEqual(len(self.texts("#plot .arrow.fault")), 1)
        self.assertIn("set at line 9, awaited at line 10", " ".join(self.texts("#plot .reach")))

    def test_both_themes(self):
        self.open_twice()
        colours = set()
        for theme in ("light", "dark"):
            self.find(f"#theme option:nth-child({2 + (theme == 'dark')})").click()
            colours.add(self.find("body").value_of_css_property("background-color"))
        self.assertEqual(len(colours), 2)


SCRATCH.mkdir(parents=True, exist_ok=True)
unittest.main(argv=sys.argv[:1])
