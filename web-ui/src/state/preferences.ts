// What this browser remembers between visits: the theme and the sizes of the panels.
import { computed, effect, type Signal, signal } from "@preact/signals";

function remembered<T extends string | number | boolean>(name: string, initial: T): Signal<T> {
  const key = `tickwire.${name}`;
  const state = signal(initial);
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
    if (typeof stored === typeof initial) state.value = stored as T;
    effect(() => {
      if (state.value === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(state.value));
    });
  } catch {
    // The browser forbids storage: the choice lasts as long as the page.
  }
  return state;
}

const wide = innerWidth >= 1600;
export const systemsWidth = remembered<number>("systems-width", wide ? 420 : 350);
export const inspectorWidth = remembered<number>("inspector-width", wide ? 420 : 320);
export const drawerHeight = remembered<number>("drawer-height", innerHeight >= 900 ? 220 : 150);

const chosenTheme = remembered<string>("theme", "");
const lightQuery = matchMedia("(prefers-color-scheme: light)");
const systemIsLight = signal(lightQuery.matches);
lightQuery.addEventListener("change", () => {
  systemIsLight.value = lightQuery.matches;
});

const theme = computed(() => chosenTheme.value || (systemIsLight.value ? "light" : "dark"));

export function toggleTheme(): void {
  chosenTheme.value = theme.value === "dark" ? "light" : "dark";
}

/** The design tokens of the current theme, for drawing on a canvas. */
export const tokens = computed(() => {
  document.documentElement.dataset.theme = theme.value;
  const style = getComputedStyle(document.documentElement);
  const token = (name: string): string => style.getPropertyValue(`--${name}`).trim();
  const scale = (name: string, length: number): string[] =>
    Array.from({ length }, (_, index) => token(`${name}-${index}`));
  return {
    font: `10px ${token("font")}`,
    panel: token("panel"),
    line: token("line"),
    lineStrong: token("line-strong"),
    text: token("text"),
    muted: token("muted"),
    faint: token("faint"),
    accent: token("accent"),
    onColor: token("on-color"),
    live: token("live"),
    paused: token("paused"),
    past: token("past"),
    danger: token("danger"),
    heat: scale("heat", 6),
    heatText: scale("heat-text", 6),
    shades: scale("shade", 5),
    series: scale("series", 8),
  };
});

export type Tokens = typeof tokens.value;

// Reading the tokens is what applies the theme.
effect(() => void tokens.value);
