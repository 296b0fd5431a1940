// The page's one client, and how it stands with the server.
import { batch, computed, signal } from "@preact/signals";
import { Client, type Status } from "@tickwire/client";
import { takeTokenFromUrl } from "./route.js";

const TOKEN_KEY = "tickwire.token";

/** The token is kept for this tab alone, so that a reload does not ask again. */
function keptToken(token: string | undefined): string | undefined {
  try {
    if (token !== undefined) sessionStorage.setItem(TOKEN_KEY, token);
    return sessionStorage.getItem(TOKEN_KEY) ?? undefined;
  } catch {
    return token;
  }
}

const firstToken = keptToken(takeTokenFromUrl());

export const serverUrl = new URL(".", location.href).href;
export const status = signal<Status>("connecting");

export const hasToken = signal(firstToken !== undefined);
export const observing = signal(false);
/** Counts connections. Whatever belonged to the last one, such as a past world, is gone when it changes. */
export const session = signal(0);
export const bytesPerSecond = signal(0);

/** Whether the controls that change a world are disabled. */
export const readOnly = computed(() => status.value !== "open" || observing.value);

export const client: Client = new Client(serverUrl, {
  token: firstToken,
  onStatus: (next) =>
    batch(() => {
      status.value = next;

      if (next !== "open") return;
      observing.value = client.role === "observe";
      session.value += 1;
    }),
});

export function signIn(token: string): void {
  keptToken(token);
  hasToken.value = true;
  client.authenticate(token);
}

addEventListener("hashchange", () => {
  const token = takeTokenFromUrl();
  if (token !== undefined) signIn(token);
});

let countedBytes = 0;
setInterval(() => {
  bytesPerSecond.value = client.bytesReceived - countedBytes;
  countedBytes = client.bytesReceived;
}, 1000);
