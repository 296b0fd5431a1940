// The World view's mapping between field values and pixels. Y points up.
import type { Size } from "../../widgets/Canvas.js";

/** The values that must be in sight. */
export interface Bounds {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Camera extends Size {
  /** The values at the middle. */
  x: number;
  y: number;
  /** Pixels for one unit. */
  scaleX: number;
  scaleY: number;
}

/** The least and greatest finite values. */
export function extentOf(values: Float32Array): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 0];
}

/** Bounds around the points. While they fit the `last` ones fairly well, those stay, so that the view holds still. */
export function boundsAround(xs: Float32Array, ys: Float32Array, last: Bounds | undefined): Bounds {
  const around = (values: Float32Array, middle = 0, size = 0): [number, number] => {
    const [low, high] = extentOf(values);
    const holds = low >= middle - size / 2 && high <= middle + size / 2 && high - low > size / 3;
    return holds ? [middle, size] : [(low + high) / 2, (high - low) * 1.12 || Math.abs(low) || 2];
  };
  const [x, width] = around(xs, last?.x, last?.width);
  const [y, height] = around(ys, last?.y, last?.height);
  return { x, y, width, height };
}

/** With `square`, a unit is as long on both axes, as a map needs. */
export function cameraFor(bounds: Bounds, { width, height }: Size, square: boolean): Camera {
  const [scaleX, scaleY] = [width / bounds.width, height / bounds.height];
  const least = Math.min(scaleX, scaleY);
  return { x: bounds.x, y: bounds.y, width, height, scaleX: square ? least : scaleX, scaleY: square ? least : scaleY };
}

export function pixelX(camera: Camera, value: number): number {
  return camera.width / 2 + (value - camera.x) * camera.scaleX;
}

export function pixelY(camera: Camera, value: number): number {
  return camera.height / 2 - (value - camera.y) * camera.scaleY;
}

export function valueX(camera: Camera, pixel: number): number {
  return camera.x + (pixel - camera.width / 2) / camera.scaleX;
}

export function valueY(camera: Camera, pixel: number): number {
  return camera.y - (pixel - camera.height / 2) / camera.scaleY;
}

/** Grows the bounds by `factor`, keeping the values (x, y) where they are on screen. */
export function zoomed(bounds: Bounds, factor: number, x: number, y: number): Bounds {
  return {
    x: x + (bounds.x - x) * factor,
    y: y + (bounds.y - y) * factor,
    width: bounds.width * factor,
    height: bounds.height * factor,
  };
}
