from support.chromium import browser, show  # noqa: F401
