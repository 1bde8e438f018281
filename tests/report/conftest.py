import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium") or pytest.fail("install Debian's chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )


@pytest.fixture
def show(browser):
    """Opens a file in Chromium. It may ask for nothing else, and raise no error."""
    page = browser.new_page(offline=True, viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(300_000)
    opened, requested, errors = set(), set(), []
    page.on("request", lambda request: requested.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def show(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not errors
    assert requested == opened
