// What a view shows when the world has no entities: the ways to get some.
import type { JSX } from "preact";
import { readOnly } from "../state/connection.js";
import { spawn } from "../state/edits.js";
import { attempt } from "../state/notices.js";
import { Button } from "./Button.js";
import { Empty } from "./Parts.js";

const ways = [
  ["tickwire serve arena", "an example game"],
  ["tickwire serve mystery", "seven bugs to find"],
  ["tickwire new my-game", "start your own"],
  ["tickwire serve --scene FILE", "entities from JSON"],
] as const;

export function EmptyWorld(): JSX.Element {
  return (
    <Empty title="This world has no entities">
      <p>Start the server with a module or a scene, and this page follows by itself.</p>
      <pre>
        {ways.map(([command, purpose]) => (
          <div key={command}>
            {command.padEnd(29)}
            <span class="faint"># {purpose}</span>
          </div>
        ))}
      </pre>
      <Button icon="plus" disabled={readOnly.value} onClick={() => attempt(() => spawn({}))}>
        Spawn an entity
      </Button>
    </Empty>
  );
}
