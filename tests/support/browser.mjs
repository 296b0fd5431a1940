// Starts the system's Chromium or Firefox, or the one that the CHROMIUM or FIREFOX variable names.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

const PLACES = ["/usr/bin/chromium", "/usr/bin/chromium-browser", "/usr/bin/google-chrome", "/snap/bin/chromium"];

const FIREFOX_PLACES = ["/usr/bin/firefox-esr", "/usr/bin/firefox"];

/** Chromium finds this name at 127.0.0.1, but treats its pages as those of another machine. */
export const TEST_HOST = "debugger.test";

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? PLACES.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not installed: install it, or set CHROMIUM to its path");
  // Without a GPU, Chromium would emulate one, which is slower than its plain software drawing.
  const args = [
    "--disable-gpu",
    "--disable-lcd-text",
    "--no-proxy-server",
    `--host-resolver-rules=MAP ${TEST_HOST} 127.0.0.1`,
  ];
  return chromium.launch({ executablePath, args });
}

/** Playwright drives only its own build of Firefox, so this is a browser of Puppeteer's, over WebDriver BiDi. */
export async function launchFirefox() {
  const executablePath = process.env.FIREFOX ?? FIREFOX_PLACES.find(existsSync);
  if (!executablePath) throw new Error("Firefox is not installed: install it, or set FIREFOX to its path");
  const { launch } = await import("puppeteer-core");
  return launch({
    browser: "firefox",
    executablePath,
    defaultViewport: { width: 1280, height: 720 },
    timeout: 120_000,
  });
}
