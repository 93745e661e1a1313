"""The report in Chromium, on a desktop, a phone and A4 paper."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from ferrelm import NCELMClassifier, NCELMRegressor

#: The width in CSS pixels, and the medium. That of A4 is inside margins of 1 cm.
SCREENS = {"desktop": (1280, "screen"), "phone": (375, "screen"), "paper": (718, "print")}
LONG = (
    "the_share_of_the_revolving_balance_that_was_more_than_{}_days_late"
    "_in_the_last_twelve_months_on_record"
)
HEBREW, HINDI, THAI, MARKUP = "גיל הלקוח", "मूल्य", "น้ำหนัก", "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which(os.environ.get("FERRELM_BROWSER", "chromium"))
    if not path:
        assert "FERRELM_BROWSER" not in os.environ, "FERRELM_BROWSER names no program"
        pytest.skip("chromium is not on the PATH, and FERRELM_BROWSER names no other")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture(scope="module")
def pages():
    """Reports on 25 classes with long names, on two classes and on numbers."""
    random, n = np.random.default_rng(0), 3000
    X = pd.DataFrame(
        {name: random.normal(size=n) for name in [LONG.format(30), LONG.format(60), HEBREW, THAI]}
    )
    X[HINDI] = random.choice([LONG.format(1), LONG.format(2), MARKUP], n)
    X["opened"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 400, n), "D")
    z = (
        X.iloc[:, :4].sum(axis=1)
        + (X[HINDI] == MARKUP)
        + random.normal(size=n) * (0.1 + (X[HEBREW] > 1))
    )
    many = np.array([f"{LONG[:40]} {k:02}" for k in range(25)])[pd.qcut(z, 25, labels=False)]
    targets = {"many": many, "two": np.where(z > 1, "מאושר", MARKUP), "number": z}
    found = {}
    for name, y in targets.items():
        model = (NCELMRegressor if name == "number" else NCELMClassifier)(effort="fast").fit(
            X[:2000], y[:2000]
        )
        new = X[2000:].assign(**{THAI: X[THAI] + 1})
        found[name] = model.report(new, y[2000:], by=HINDI)
    return found


def opened(browser, html, screen):
    width, media = SCREENS[screen]
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.emulate_media(media=media)
    page.set_content(html)
    return page


#: What sticks out of the page, its cell or its chart, and text that is too small to read.
FAULTS = """(mayScroll) => {
    const faults = [], right = document.documentElement.clientWidth;
    if (document.documentElement.scrollWidth > right) faults.push("the page scrolls");
    for (const it of document.querySelectorAll("table, td, th")) {
        const text = it.innerText.slice(0, 50);
        const isCut = it.getBoundingClientRect().right > right + 1;
        if (isCut && !mayScroll) faults.push("cut off: " + text);
        if (it.scrollWidth > it.clientWidth + 1) faults.push("spills: " + text);
    }
    for (const svg of document.querySelectorAll("svg")) {
        const frame = svg.getBoundingClientRect();
        const boxes = [...svg.querySelectorAll("text")]
            .map(it => [it.textContent, it.getBoundingClientRect()]);
        for (const [k, [text, a]] of boxes.entries()) {
            const meets = ([, b]) => a.left < b.right - 1 && b.left < a.right - 1
                && a.top < b.bottom - 2 && b.top < a.bottom - 2;
            if (a.left < frame.left - 1 || a.right > frame.right + 1)
                faults.push("outside: " + text);
            if (Math.max(a.height, a.width) < 9 || boxes.slice(k + 1).some(meets))
                faults.push("unreadable: " + text);
        }
    }
    return faults;
}"""


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", ["many", "two", "number"])
def test_everything_fits_and_can_be_read(browser, pages, name, screen):
    page = opened(browser, pages[name], screen)
    assert page.evaluate(FAULTS, screen == "phone") == []
    text = page.inner_text("body")
    assert all(
        it in text
        for it in [LONG.format(30), LONG.format(60), HINDI, f'"{THAI}" has drifted', MARKUP]
    )
    assert "\\u{" not in text and page.locator("img").count() == 0


def test_of_many_classes_the_worst_are_shown(browser, pages):
    page = opened(browser, pages["many"], "paper")
    lines = [it.split("\t") for it in page.locator("table.dense tr").all_inner_texts()[1:]]
    accuracy = float(page.locator("tr:has-text('Balanced accuracy') td").nth(1).inner_text()[:-1])
    recalls = [float(line[-2][:-1]) for line in lines]
    # The five that are left out have what the mean recall lacks.
    assert len({line[0] for line in lines}) == 20 and (25 * accuracy - sum(recalls)) / 5 >= max(
        recalls
    )


def test_numbers_stay_to_the_right_of_a_name_that_runs_leftwards(browser, pages):
    page = opened(browser, pages["number"], "desktop")
    lefts = page.evaluate(
        """(name) => {
        const cell = [...document.querySelectorAll("td")]
            .find(it => it.innerText.startsWith(name + " is "));
        const rest = cell.lastChild, range = document.createRange();
        return [cell.firstChild.getBoundingClientRect().left, ...[4, rest.length - 1].map(at => {
            range.setStart(rest, at), range.setEnd(rest, at + 1);
            return range.getBoundingClientRect().left;
        })];
    }""",
        HEBREW,
    )
    assert lefts == sorted(lefts)
