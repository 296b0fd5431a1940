// Which dialog is open, if any.
import { signal } from "@preact/signals";

export type Overlay = "palette" | "keys" | "resume" | "token";

export const overlay = signal<Overlay | undefined>(undefined);

export function openOverlay(name: Overlay): void {
  overlay.value = name;
}

export function closeOverlay(): void {
  overlay.value = undefined;
}
