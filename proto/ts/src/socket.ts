// Finds a WebSocket class: the platform's own, or the `ws` package on a Node.js that has none.

export async function loadWebSocket(): Promise<typeof WebSocket> {
  return globalThis.WebSocket ?? ((await import("ws")).default as unknown as typeof WebSocket);
}
