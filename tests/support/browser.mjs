// Starts the system's Chromium, or the one that the CHROMIUM variable names.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

const PLACES = ["/usr/bin/chromium", "/usr/bin/chromium-browser", "/usr/bin/google-chrome", "/snap/bin/chromium"];

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? PLACES.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not installed: install it, or set CHROMIUM to its path");
  // Without a GPU, Chromium would emulate one, which is slower than its plain software drawing.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-lcd-text"] });
}
