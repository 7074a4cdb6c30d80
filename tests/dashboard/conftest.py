import shutil

import pytest
from playwright.sync_api import sync_playwright

# Firefox can look up no name, so it reaches nothing but the page that it is given.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}


@pytest.fixture(scope="module")
def driver():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(driver):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; on Debian, run apt install chromium")
    return driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def firefox(driver):
    """Firefox as Mozilla ships it, driven over WebDriver BiDi."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed; on Debian, run apt install firefox-esr")
    with driver.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE) as running:
        yield running
