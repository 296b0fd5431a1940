// Paths to a field within a value, such as "wheels[0].angle".

/** "wheels[0].angle" is ["wheels", 0, "angle"]. */
export type Path = readonly (string | number)[];

type Node = Record<string | number, unknown>;

export function parsePath(text: string): Path {
  return [...text.matchAll(/\[(\d+)\]|[^.[\]]+/g)].map(([name, index]) => (index === undefined ? name : Number(index)));
}

/** Undefined if the path leads nowhere. */
export function valueAt(root: unknown, path: Path): unknown {
  let node = root;
  for (const key of path) {
    if (typeof node !== "object" || node === null) return undefined;
    node = (node as Node)[key];
  }
  return node;
}

/** Sets a value in place, and makes the objects and arrays that lead to it. */
export function placeAt(root: object, path: Path, value: unknown): void {
  let node = root as Node;
  for (let depth = 0; depth < path.length - 1; depth++) {
    const key = path[depth] as string | number;
    if (!Object.hasOwn(node, key)) node[key] = typeof path[depth + 1] === "number" ? [] : {};
    node = node[key] as Node;
  }
  node[path[path.length - 1] as string | number] = value;
}
