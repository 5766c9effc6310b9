"""What the tests of the page do to it and ask of it."""

import subprocess
import unittest

# Defines `find(selector, text)`: the first such element whose text holds `text`.
FIND = """const find = (selector, text) =>
  [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));
"""
# Defines `aim(element)`: a point at which the pointer would meet it, or null if it is out of sight.
AIM = """const aim = (element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const y = Math.round((top + bottom) / 2);
  for (let x = Math.max(0, Math.round(left) + 3); x < Math.min(right, innerWidth); x += 4)
    for (const each of [y, y - 3])
      if (element.contains(document.elementFromPoint(x, each))) return [x, each];
  return null;
};
"""


class PageCase(unittest.TestCase):
    browser = scratch = None

    def tearDown(self):
        self.assertEqual(self.browser.take_errors(), [])

    @classmethod
    def set_viewport(cls, width, height):
        cls.browser.resize(width, height)
        inner_width, inner_height = cls.browser.run("return [innerWidth, innerHeight]")
        cls.browser.resize(2 * width - inner_width, 2 * height - inner_height)

    def write(self, text):
        source = self.scratch / f"{self._testMethodName}.pto"
        source.write_text(text)
        return source

    def open(self, source, *flags, status=0):
        report = self.scratch / f"{self._testMethodName}.html"
        command = ["ptoas", source, f"--report={report}", *flags]
        result = subprocess.run(command, capture_output=True, cwd=source.parent)
        self.assertEqual(result.returncode, status, result.stderr)
        self.browser.open(report.as_uri())
        self.settle()

    def settle(self):
        """Lets the panes lay out the lines that have come into sight."""
        self.browser.run("""return new Promise((done) =>
            requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))""")

    def evaluate(self, expression, selector, text=""):
        script = f"{FIND}{AIM} const element = find(...arguments); return {expression}"
        return self.browser.run(script, selector, text)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.run(script, selector)

    def text(self, selector):
        return self.evaluate("element.innerText", selector)

    def lines(self, pane, kind="chosen"):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => +e.dataset.line)"
        return self.browser.run(script, f"#{pane} .line.{kind}")

    def boxes(self, kind):
        """The ops and tiles of the chart that have the class `kind`."""
        return sorted(text.split(":")[0] for text in self.texts(f"#plot .box.{kind}"))

    def row(self, heading):
        """The links in one row of the bottom panel."""
        links = "[...element.parentNode.querySelectorAll('button')].map((e) => e.textContent)"
        return self.evaluate(links, "#details b", heading)

    def is_in_sight(self, selector, text=""):
        self.settle()
        return self.evaluate("aim(element)", selector, text) is not None

    def click(self, selector, text=""):
        if not self.is_in_sight(selector, text):
            self.evaluate("element.scrollIntoView({ block: 'center' })", selector, text)
            self.settle()
        x, y = self.evaluate("aim(element)", selector, text)
        self.browser.act({"type": "pointer", "id": "mouse", "actions": [
            {"type": "pointerMove", "x": x, "y": y, "duration": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]})

    def press(self, selector, *keys):
        self.evaluate("element.focus()", selector)
        self.browser.act({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for key in "".join(keys) for kind in ("keyDown", "keyUp")
        ]})
