"""Usage: browse.py FOLDER. Uses the report that report-browser.sh wrote, as a reader would."""

import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By


def find(selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def texts(selector):
    return [element.text for element in find(selector)]


def click(selector, text):
    next(element for element in find(selector) if element.text.endswith(text)).click()


def files():
    return [name.split("/")[-1] for name in texts("#files a")]


def press(key):
    find("body")[0].send_keys(key)
    return find("tr:target")[0].get_attribute("id")


def background():
    return find("body")[0].value_of_css_property("background-color")


def check_index():
    click("#files th", "Lines not run")
    missed = [int(text) for text in texts("#files td.n")]
    assert missed == sorted(missed, reverse=True) and missed[0] > missed[-1], missed
    click("#files th", "Lines not run")
    assert [int(text) for text in texts("#files td.n")] == sorted(missed)
    marked = f"~{missed[0] + 1:,}+"
    cell = find("#files td.n")[-1]
    browser.execute_script("arguments[0].textContent = arguments[1]", cell, marked)
    click("#files th", "Lines not run")
    assert texts("#files td.n")[0] == marked, texts("#files td.n")
    click("#files th", "Lines")
    assert files()[0] == "<b>odd #1.c" and texts("#files .share")[-4] == "100.0%", files()
    assert "no data" in texts("#caveats")[0]


def check_themes():
    light = background()
    find("#theme")[0].click()
    dark = background()
    assert dark != light
    browser.refresh()
    assert background() == dark


def check_source():
    click("#files a", "shared.h")
    assert texts("#source thead th") == ["Line", "Host", "Device", "Branches", "Source"]
    assert texts("#L9 td")[:3] == ["3", "100", "2/2"]
    assert any("MC/DC" in remark for remark in texts(".remark"))
    press("b")
    assert "never" in texts("tr:target .untaken")[0]
    press("h")
    assert find("tr:target .heat5")


def check_links():
    click("h1 a", "Coverage")
    click(".list a", "shared.h:9")
    assert "CLAMP(x)" in texts("tr:target code")[0]
    click("#caveats a", "index")
    click("#files a", "<b>odd #1.c")
    assert texts("tr.missed code")[1] == "    p[1] = p[0] < 2;"
    assert not find("b")
    click("h1 a", "Coverage")
    click("#files a", "gaps.c")
    assert [press(key) for key in "nnnp"] == ["L4", "L8", "L4", "L8"]


options = webdriver.ChromeOptions()
# Chromium's sandbox does not start for root, as in a container. No name is to be looked up.
for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"):
    options.add_argument(argument)
with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
    browser.get(Path(sys.argv[1], "index.html").resolve().as_uri())
    check_index()
    check_themes()
    check_source()
    check_links()
    assert browser.get_log("browser") == []
