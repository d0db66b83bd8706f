"""A real browser, which can resolve no host."""

import shutil

from selenium import webdriver

PROGRAM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")


def chromium(width=1280, height=1400):
    options = webdriver.ChromeOptions()
    options.binary_location = PROGRAM
    options.add_argument("--headless")
    options.add_argument("--no-sandbox")  # which cannot start as root, as in containers
    options.add_argument("--disable-gpu")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--hide-scrollbars")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument(f"--window-size={width},{height}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
