import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.places import free_port

# Chromium need not emulate a graphics card, which is a fifth of its work.
LIGHT = ["--disable-gpu", "--disable-software-rasterizer"]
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
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; on Debian, run apt install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=LIGHT)


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this uses Mozilla's driver."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed; on Debian, run apt install firefox-esr")
    from marionette_driver.marionette import Marionette

    files = {"workspace": str(tmp_path), "gecko_log": str(tmp_path / "firefox.log")}
    driver = Marionette("127.0.0.1", free_port(), bin=os.path.realpath(program), headless=True, prefs=OFFLINE, **files)
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()
