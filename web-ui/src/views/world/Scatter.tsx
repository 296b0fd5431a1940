// The World view's canvas: pan, zoom, hover and pick.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatEntity } from "../../lib/format.js";
import { formatValue } from "../../lib/values.js";
import { go, toEntity } from "../../state/route.js";
import { archetypes } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Canvas, pointOf } from "../../widgets/Canvas.js";
import { showTooltip } from "../../widgets/Tooltip.js";
import { type Bounds, boundsAround, cameraFor, valueX, valueY, zoomed } from "./camera.js";
import { drawScene, nearestPoint, type Scene } from "./draw.js";

const CLICK_SLACK = 4;

export function Scatter({ scene, fields }: { scene: Scene; fields: string[] }): JSX.Element {
  const { plot } = scene;
  const [xs = new Float32Array(), ys = xs] = plot.columns;
  const [chosen, setChosen] = useState<Bounds | undefined>(undefined);
  const fitted = useRef<Bounds | undefined>(undefined);
  const dragged = useRef(0);
  if (xs.length > 0 || !fitted.current) fitted.current = boundsAround(xs, ys, fitted.current);
  const bounds = chosen ?? fitted.current;
  // Two fields of one struct are taken for a map, unless one would then be a thin line.
  const [xOwner, yOwner] = fields.map((name) => name.replace(/(\.\w+|\[\d+\])$/, ""));
  const square = xOwner === yOwner && Math.abs(Math.log(bounds.width / bounds.height)) < 3;

  const pointUnder = (event: MouseEvent): number | undefined => {
    const point = pointOf(event);
    return nearestPoint(cameraFor(bounds, point, square), plot, point.x, point.y);
  };
  const describe = (index: number): string[] => [
    formatEntity(plot.entities[index] ?? 0),
    archetypes
      .peek()
      .get(plot.archetypes[index] ?? -1)
      ?.components.join(", ") ?? "",
    ...fields.map((name, column) => `${name} = ${formatValue(plot.columns[column]?.[index], { type: "f32" })}`),
  ];
  const grab = (event: JSX.TargetedPointerEvent<HTMLCanvasElement>): void => {
    event.currentTarget.setPointerCapture(event.pointerId);
    dragged.current = 0;
  };
  const move = (event: PointerEvent): void => {
    const index = event.buttons === 0 ? pointUnder(event) : undefined;
    showTooltip(event, index === undefined ? undefined : describe(index));
    if (event.buttons !== 1) return;
    dragged.current += Math.abs(event.movementX) + Math.abs(event.movementY);
    const { scaleX, scaleY } = cameraFor(bounds, pointOf(event), square);
    if (dragged.current > CLICK_SLACK) {
      setChosen({ ...bounds, x: bounds.x - event.movementX / scaleX, y: bounds.y + event.movementY / scaleY });
    }
  };
  const click = (event: MouseEvent): void => {
    const index = dragged.current > CLICK_SLACK ? undefined : pointUnder(event);
    if (index !== undefined) go(toEntity(plot.entities[index] ?? 0));
  };
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    const point = pointOf(event);
    const camera = cameraFor(bounds, point, square);
    setChosen(zoomed(bounds, 1.002 ** event.deltaY, valueX(camera, point.x), valueY(camera, point.y)));
  };
  const pickAtCentre = ({ clientWidth: width, clientHeight: height }: HTMLCanvasElement): void => {
    const index = nearestPoint(cameraFor(bounds, { width, height }, square), plot, width / 2, height / 2, Infinity);
    if (index !== undefined) go(toEntity(plot.entities[index] ?? 0));
  };
  const press = (event: JSX.TargetedKeyboardEvent<HTMLCanvasElement>): void => {
    if (event.key === "Enter") pickAtCentre(event.currentTarget);
    const [right, up] = { w: [0, 1], a: [-1, 0], s: [0, -1], d: [1, 0] }[event.key] ?? [];
    const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[event.key];
    if (factor) setChosen(zoomed(bounds, factor, bounds.x, bounds.y));
    else if (right === undefined || up === undefined) return;
    else setChosen({ ...bounds, x: bounds.x + (right * bounds.width) / 8, y: bounds.y + (up * bounds.height) / 8 });
  };
  return (
    <div class="scatter">
      <Canvas
        label={`${fields[1]} against ${fields[0]}. W, A, S and D pan; plus and minus zoom; Enter selects at the centre.`}
        tabIndex={0}
        draw={(surface) => drawScene(surface, cameraFor(bounds, surface, square), scene)}
        onPointerDown={grab}
        onPointerMove={move}
        onClick={click}
        onWheel={wheel}
        onKeyDown={press}
      />
      {chosen && (
        <Button icon="fit" onClick={() => setChosen(undefined)}>
          Fit
        </Button>
      )}
    </div>
  );
}
