// The debugger as a user sees it: its panels, found by their roles and labels, and the moves that tests repeat.
import assert from "node:assert/strict";
import { PATIENCE_MS, until } from "../support/wait.mjs";
import { findMisfits, look } from "./look.mjs";

export class Screen {
  /** Console errors and uncaught exceptions. */
  errors = [];

  /** Opens the page in a tab of `context`. */
  static async open(context, url) {
    const screen = new Screen(await context.newPage());
    await screen.page.goto(url);
    return screen;
  }

  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    this.state = page.locator('[aria-label="State"]');
    this.systems = page.locator('nav[aria-label="Systems"]');
    this.view = page.locator("main");
    this.inspector = page.locator('aside[aria-label="Inspector"]');
    this.drawer = page.locator('section[aria-label="Drawer"]');
    this.timeline = page.locator('section[aria-label="Timeline"]');
    this.writes = page.locator('[aria-label="Last writes"]');
    this.dialog = page.locator("dialog");
    this.notice = page.locator(".notice");
  }

  /** Waits until the text of `locator`, with its white space as single spaces, matches. Returns the match. */
  async sees(locator, pattern) {
    let text;
    const matches = async () => {
      text = (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ");
      return typeof pattern === "string" ? text.includes(pattern) : pattern.exec(text);
    };
    return until(matches).catch(() =>
      assert.fail(`expected ${pattern} in ${locator}, but saw: ${text}\n${this.errors}`),
    );
  }

  /** Waits until the Inspector's editor for a field shows exactly `text`. */
  async seesValue(path, text) {
    let shown;
    const matches = async () => {
      shown = await this.editor(path).inputValue();
      return shown === text;
    };
    await until(matches).catch(() => assert.fail(`expected ${text} in ${path}, but saw ${shown}`));
  }

  /** Waits until the first mark of age within `locator` is `age`; or with undefined, until there is none. */
  async seesAge(locator, age) {
    let ages;
    const matches = async () => {
      ages = await locator.locator("[data-age]").evaluateAll((marked) => marked.map(({ dataset }) => dataset.age));
      return ages[0] === age;
    };
    await until(matches).catch(() => assert.equal(ages[0], age));
  }

  look() {
    return this.page.evaluate(look);
  }

  /** Fails if anything is cut at 1,024 px or at 900, and leaves the window as it was. */
  async fitsNarrowWindows() {
    const size = this.page.viewportSize();
    for (const width of [1024, 900]) {
      await this.page.setViewportSize({ ...size, width });
      let misfits;
      const fits = async () => {
        misfits = await this.page.evaluate(findMisfits);
        return misfits.length === 0;
      };
      await until(fits).catch(() => assert.deepEqual(misfits, [], `${misfits} at ${width} px`));
    }
    await this.page.setViewportSize(size);
  }

  /** Follows a link within the page. */
  visit(hash) {
    return this.page.evaluate((hash) => location.assign(hash), hash);
  }

  /** Presses a button, and resolves to the path of the file that it saves. */
  async download(name) {
    const [file] = await Promise.all([
      this.page.waitForEvent("download"),
      this.page.getByRole("button", { name }).click(),
    ]);
    return file.path();
  }

  /** Presses a button, and resolves to the text that it copies. */
  async copied(name) {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.button(name).click();
    return until(() => this.page.evaluate(() => navigator.clipboard.readText()));
  }

  /** Points at a component in the first chunk of a card, until the tooltip has `text`. */
  hoverHeat(component, text, card = this.view.getByRole("article").first()) {
    return until(async () => {
      const column = await card.locator(".heat-columns > span", { hasText: component }).boundingBox();
      const heat = await card.locator("canvas").boundingBox();
      await this.page.mouse.move(column.x + 4 + Math.random() * 4, heat.y + 8);
      return (await this.page.getByRole("tooltip").allInnerTexts()).join().replace(/\s+/g, " ").includes(text);
    }, `the tooltip "${text}"`);
  }

  async tick() {
    return Number((await this.sees(this.state, /tick ([\d,]+)/))[1].replaceAll(",", ""));
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  tab(name) {
    return this.page.getByRole("tab", { name: new RegExp(`^${name}`) }).click();
  }

  system(name) {
    return this.systems.locator(`[role="option"]:has([title="${name}"])`);
  }

  selectSystem(name) {
    return this.systems.getByTitle(name, { exact: true }).click();
  }

  field(path) {
    return this.inspector.locator(`[data-field="${path}"]`);
  }

  editor(path) {
    return this.inspector.locator(`:is(input, select)[aria-label="${path}"]`);
  }

  press(key) {
    return this.page.keyboard.press(key);
  }

  /** Picks the first thing that the palette finds. */
  async find(text) {
    await this.sees(this.state, /(LIVE|PAUSED|PAST) tick/);
    await this.press("Control+k");
    const box = this.page.getByRole("combobox", { name: "Find" });
    await box.fill(text);
    await box.press("Enter");
    await box.waitFor({ state: "detached" });
  }

  async edit(path, text) {
    await this.editor(path).fill(text);
    await this.editor(path).press("Enter");
  }

  async query(text) {
    const box = this.view.getByRole("combobox", { name: "Query" });
    await box.fill(text);
    await box.press("Enter");
  }
}
