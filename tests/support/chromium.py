"""Fixtures for pages in Chromium."""

import shutil

import pytest

FLAGS = """--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync
--disable-gpu --enable-unsafe-swiftshader""".split()
PATIENCE_MS = 300_000


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Pages are drawn by the processor, so they get few pixels, and one profile in which compiled shaders last."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        screen = {"viewport": {"width": 1000, "height": 600}, "device_scale_factor": 0.5}
        context = driver.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("chromium"), executable_path=chromium, args=FLAGS, timeout=PATIENCE_MS, **screen
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context
        context.close()


@pytest.fixture
def show(browser):
    """Opens a page. It must raise no error, open no dialog and load nothing from elsewhere."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message.text))

    def show(url):
        page.on("request", lambda request: request.url.startswith((url, "data:", "blob:")) or trouble.append(request))
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        return page

    yield show
    page.close()
    assert not trouble
