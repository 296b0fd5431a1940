// What a user would notice on the page, read in one go.

/** Runs in the page: what it shows without a mark of age. A part is undefined while it is hidden or marked. */
export function look() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const current = (selector) => all(selector).filter((element) => !element.closest("[data-age]"));
  const text = (element) => element?.textContent.trim();
  const number = (digits) => Number(digits?.replaceAll(",", ""));

  const state = document.querySelector('[aria-label="State"]');
  const tick = state?.querySelector(".tick");
  const [, world, epoch, version, edits] =
    /(?:copy (\d+)|live world), epoch (\d+), version ([\d,]+), (\d+) edit/i.exec(tick?.title) ?? [];
  const bar = {
    mode: text(state?.querySelector(".mode")),
    running: text(document.querySelector(".controls .button:nth-child(2)")) === "Pause",
    tick: number(text(tick)?.slice(5)),
    world: Number(world ?? 0),
    epoch: Number(epoch),
    version: number(version),
    edits: Number(edits),
  };
  if (bar.mode === "STALE") return { bar };

  const [heading] = current("aside .scroll:not(.gone) .entity-heading");
  const boxes = current("aside .field input").filter(
    (box) => box.matches("[data-untouched]:not([aria-busy])") && !box.parentElement.querySelector(".moved-on"),
  );
  const entity = heading && {
    id: text(heading.querySelector("p span")),
    components: all("aside .component").map((card) => card.ariaLabel),
    fields: Object.fromEntries(boxes.map((box) => [box.ariaLabel, box.value])),
  };
  const [table] = current('[role="listbox"][aria-label="Entities"]');
  const [diff] = current('[aria-label="Changes"]');
  const [writes] = current(".writes");
  return {
    bar,
    entity,
    dead: current("aside .gone .entity-heading p span").map(text)[0],
    table: table && {
      total: number(/of ([\d,]+)/.exec(text(document.querySelector(".pager .range")))[1]),
      rows: all('[role="option"]', table).map((row) => [row.querySelector("a"), ...all(".cell", row)].map(text).join()),
    },
    systems: current("nav .system input").map((box) => `${box.ariaLabel}: ${box.checked}`),
    archetypes: current(".archetype").map((card) => `${card.ariaLabel}: ${text(card.querySelector(".memory a"))}`),
    diffTick: diff && number(/in tick ([\d,]+)/.exec(text(document.querySelector(".drawer-side")))[1]),
    lastWrite: writes?.firstChild && {
      field: writes.closest(".field").dataset.field,
      upTo: number(/to tick ([\d,]+)/.exec(text(writes.closest(".field").querySelector("h4")))[1]),
      after: text(writes.querySelector(".mono")).split(" → ")[1],
    },
  };
}

/** Runs in the page: what is cut short, printed over its neighbour, or beyond the window's edge. */
export function findMisfits() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const mustFit = [
    ':is(main, .drawer) [role="tab"] .clip',
    ".heading > *, .legend, .toolbar, .toolbar > span, .topbar, html",
    ".memory, .memory > *, .archetype:not(.slanted) .heat-columns > *, .slanted .heat-columns a",
    '.shares .row, .facts dd, [aria-label="Calls"], aside .scroll',
  ];
  const misfits = [
    ...all(mustFit.join()).filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth + 1),
    ...all(".slanted .heat-columns > :nth-child(3)").filter(({ clientWidth }) => clientWidth < 12),
    ...all(".archetype:not(.long-title) h3").filter(
      ({ scrollHeight, clientHeight }) => scrollHeight > clientHeight + 4,
    ),
  ];
  return misfits.map((element) => `${element.className || element.tagName}: ${element.textContent.slice(0, 40)}`);
}
