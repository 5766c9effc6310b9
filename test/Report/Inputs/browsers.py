"""Headless browsers behind one small interface. Both take WebDriver's commands."""

import json
import os
import shutil
import socket
import subprocess
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command


class Chromium:
    # It needs no network for a file, and should not try to reach one.
    FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update""".split()

    def __init__(self, scratch):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in self.FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def open(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def act(self, source):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})

    def resize(self, width, height):
        self.driver.set_window_size(width, height)

    def take_errors(self):
        return self.driver.get_log("browser")

    def quit(self):
        self.driver.quit()


class Firefox:
    """Speaks Marionette, Firefox's own protocol, since Debian 12 has no geckodriver."""

    PREFERENCES = {
        # It picks a free port, and writes the number into the profile.
        "marionette.port": 0,
        "network.dns.disabled": True,
        "dom.ipc.processPrelaunch.enabled": False,
        "fission.autostart": False,
    }

    def __init__(self, scratch):
        profile = scratch / "profile"
        shutil.rmtree(profile, ignore_errors=True)
        profile.mkdir()
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n'
            for name, value in self.PREFERENCES.items()))
        self.log = scratch / "firefox.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
                env={**os.environ, "HOME": str(profile)}, stdout=log, stderr=log)
        self.errors_seen = 0
        try:
            self.connect(profile / "MarionetteActivePort")
        except BaseException:
            self.process.kill()
            raise

    def connect(self, port_file):
        deadline = time.monotonic() + 120
        while not (port_file.exists() and port_file.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Firefox did not start:\n{self.log.read_text()}")
            time.sleep(0.05)
        address = ("127.0.0.1", int(port_file.read_text()))
        with socket.create_connection(address, timeout=120) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.send("WebDriver:NewSession")

    def receive(self):
        """A message is its length, a colon and JSON."""
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def open(self, url):
        self.send("WebDriver:Navigate", url=url)

    def run(self, script, *arguments):
        return self.send("WebDriver:ExecuteScript", script=script, args=arguments)["value"]

    def act(self, source):
        self.send("WebDriver:PerformActions", actions=[source])

    def resize(self, width, height):
        self.send("WebDriver:SetWindowRect", width=width, height=height)

    def take_errors(self):
        lines = self.log.read_text(errors="replace").splitlines()
        errors = [line for line in lines if line.startswith("JavaScript error: file:")]
        seen, self.errors_seen = self.errors_seen, len(errors)
        return errors[seen:]

    def quit(self):
        try:
            self.send("Marionette:Quit")
            self.stream.close()
            self.process.wait(30)
        finally:
            self.process.kill()
