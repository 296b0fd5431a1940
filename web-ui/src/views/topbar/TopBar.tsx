// The top bar: which state the world is in and why, and the controls that change it.

import type { JSX } from "preact";
import { formatBytes, formatCount, formatSentence, plural } from "../../lib/format.js";
import { breaksOnNan, toggleBreakpoint } from "../../state/breakpoints.js";
import { bytesPerSecond, observing, readOnly } from "../../state/connection.js";
import { setSpeed, stepSystem, stepTick, togglePause } from "../../state/control.js";
import { info, keptTicks, now, seeking, wantedTick } from "../../state/cursor.js";
import { events, liveInfo, measuredRate, staleness } from "../../state/live.js";
import { type Moment, tickInBar } from "../../state/moment.js";
import { openOverlay } from "../../state/overlay.js";
import { toggleTheme } from "../../state/preferences.js";
import { toEntity } from "../../state/route.js";
import { scrub } from "../../state/travel.js";
import { mode, paused, rate, speed, stop, stoppedField, worldName } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Checkbox } from "../../widgets/Checkbox.js";
import { Icon, type IconName } from "../../widgets/Icon.js";
import { Link, SystemLink } from "../../widgets/Links.js";
import "./topbar.css";

const speeds = [0.1, 0.25, 0.5, 1, 2, 4, 10];
const modeIcons: Record<typeof mode.value, IconName> = {
  live: "play",
  paused: "pause",
  past: "history",
  stale: "warning",
};

/** The sentence after the tick: why the world stands where it does. */
function Situation(): JSX.Element | null {
  if (staleness.value) {
    const { system, text } = staleness.value;
    return (
      <strong>
        {system && <SystemLink name={system} />} {text}
      </strong>
    );
  }
  if (!info.value) return null;
  const { next_system, last_system, tick } = info.value;
  const stopped = stop.value;
  if (seeking.value) return <span class="muted">rebuilding…</span>;
  if (stopped) {
    const { system, entity, via_command } = stopped;
    const reason = formatSentence(stopped.reason);
    const before = !entity && system === next_system;
    return (
      <span title={reason}>
        {system && (
          <>
            {before ? "before " : via_command ? "after a command of " : "after "}
            <SystemLink name={system} />
            {": "}
          </>
        )}
        <strong>
          {entity ? <Link to={toEntity(entity, stoppedField.value)}>{reason}</Link> : before ? "breakpoint" : reason}
        </strong>
      </span>
    );
  }
  if (next_system !== null) {
    return (
      <span class="muted">
        {last_system && (
          <>
            after <SystemLink name={last_system} />,{" "}
          </>
        )}
        next <SystemLink name={next_system} />
      </span>
    );
  }
  if (mode.value === "past") {
    const seconds = ((liveInfo.value?.tick ?? tick) - tick) / rate.value;
    return <span class="muted">{seconds < 0 ? "ahead of the live world" : `${seconds.toFixed(1)} s before live`}</span>;
  }
  const pause = mode.value === "paused" ? events.value.events.filter(({ kind }) => kind === "pause").at(-1) : undefined;
  return pause?.tick === tick && pause.client ? <span class="muted">by {pause.client}</span> : null;
}

function describeMoment({ world, epoch, version, edits }: Moment): string {
  const name = world ? `Copy ${world}` : "The live world";
  return `${name}, epoch ${epoch}, version ${formatCount(version)}, ${plural(edits, "edit")} since the last tick`;
}

function State(): JSX.Element {
  const shown = info.value;
  const tick = (seeking.value ? wantedTick.value : undefined) ?? (shown && tickInBar(shown));
  return (
    <section class="state" aria-label="State">
      <span class="mode">
        <Icon name={modeIcons[mode.value]} />
        {mode.value.toUpperCase()}
      </span>
      {tick !== undefined && (
        <span class="tick" title={now.value && describeMoment(now.value)}>
          tick {formatCount(tick)}
        </span>
      )}
      {shown?.standing === "departed" && (
        <span class="chip" title="It was edited, or has run past the recorded history">
          not as recorded
        </span>
      )}
      {shown?.standing === "diverged" && (
        <span class="chip danger" title="Replaying did not reach the recorded hash, so this is not what happened">
          diverged
        </span>
      )}
      <span class="clip situation">
        <Situation />
      </span>
    </section>
  );
}

function Controls(): JSX.Element {
  const disabled = readOnly.value;
  const factor = speed.value ?? 1;
  const chooseSpeed = ({ currentTarget }: JSX.TargetedEvent<HTMLSelectElement>): void => {
    void setSpeed(Number(currentTarget.value));
    // It shows the server's speed, and leaves the keys to the world.
    currentTarget.value = String(factor);
    currentTarget.blur();
  };
  return (
    <div class="controls" role="toolbar" aria-label="Frame control">
      <Button icon="back" title="Back a tick (←)" repeats disabled={!keptTicks.value} onClick={() => scrub(-1)}>
        Back
      </Button>
      <Button
        icon={paused.value ? "play" : "pause"}
        title="Pause or run (Space)"
        disabled={disabled}
        onClick={togglePause}
      >
        {paused.value ? "Run" : "Pause"}
      </Button>
      <Button icon="stepTick" title="Step a tick (.)" repeats disabled={disabled} onClick={stepTick}>
        Tick
      </Button>
      <Button icon="stepSystem" title="Step a system (,)" repeats disabled={disabled} onClick={stepSystem}>
        System
      </Button>
      <select aria-label="Speed" title="Speed" disabled={disabled} value={factor} onChange={chooseSpeed}>
        {[...new Set([...speeds, factor])].map((option) => (
          <option key={option} value={option}>
            {option}×
          </option>
        ))}
      </select>
      <label for="break-on-nan" title="Stop after the first system that writes a NaN (N)">
        <Checkbox
          id="break-on-nan"
          disabled={disabled}
          checked={breaksOnNan.value}
          onToggle={() => toggleBreakpoint({ nan: true })}
        />
        Break on NaN
      </label>
    </div>
  );
}

function Traffic(): JSX.Element {
  const ticks =
    mode.value === "stale" || liveInfo.value?.paused
      ? 0
      : (measuredRate.value ?? rate.value * (liveInfo.value?.speed ?? 1));
  return (
    <span class="traffic faint" title={`Ticks a second (set to ${rate.value}), and what this page receives`}>
      {ticks.toFixed(0)} Hz · {formatBytes(bytesPerSecond.value)}/s
    </span>
  );
}

/** A host serves each room's debugger at rooms/NAME/. */
const escapedRoomName = /\/rooms\/([^/]+)\/(index\.html)?$/.exec(location.pathname)?.[1];
const roomName = escapedRoomName && decodeURIComponent(escapedRoomName);

export function TopBar(): JSX.Element {
  return (
    <header class="topbar">
      <img src="icon.svg" alt="Tickwire" width={20} height={20} />
      {roomName && (
        <a class="to-rooms muted" href="../../" title="All of the host's rooms">
          Rooms
          <Icon name="right" />
        </a>
      )}
      <h1 class="clip">{roomName ?? worldName.value ?? "Tickwire"}</h1>
      <State />
      {observing.value && (
        <Button
          kind="quiet"
          title="This token can change nothing. Click to use another."
          onClick={() => openOverlay("token")}
        >
          Observing
        </Button>
      )}
      <Traffic />
      <Controls />
      <Button icon="search" kind="quiet" title="Find anything" onClick={() => openOverlay("palette")}>
        <kbd>Ctrl K</kbd>
      </Button>
      <Button icon="theme" title="Dark or light (T)" onClick={toggleTheme} />
      <Button icon="help" title="Keys (?)" onClick={() => openOverlay("keys")} />
    </header>
  );
}
