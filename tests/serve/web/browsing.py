"""Steps that every test in Chromium takes."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def visit(page, address):
    page.goto(address)
    settled(page)


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def title(page):
    return page.locator("article h1")


def clipboard(page):
    expect(page.locator("#toast")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")
