// A strip of tabs. The arrow keys move between them.
import type { ComponentChildren, JSX } from "preact";
import { formatCount } from "../lib/format.js";

export interface Tab {
  id: string;
  label: string;
  count?: number;
  alarming?: boolean;
}

interface TabsProps {
  label: string;
  tabs: readonly Tab[];
  current: string | undefined;
  onPick: (id: string) => void;
  children?: ComponentChildren;
}

export function Tabs({ label, tabs, current, onPick, children }: TabsProps): JSX.Element {
  const move = (event: JSX.TargetedKeyboardEvent<HTMLElement>, index: number): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = (index + step + tabs.length) % tabs.length;
    (event.currentTarget.parentElement?.children[next] as HTMLElement | undefined)?.focus();
    onPick(tabs[next]?.id ?? "");
  };
  const tabStop = tabs.some((tab) => tab.id === current) ? current : tabs[0]?.id;
  return (
    <div class="tabs">
      <div role="tablist" aria-label={label}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            type="button"
            role="tab"
            title={tab.label}
            aria-selected={tab.id === current}
            tabIndex={tab.id === tabStop ? 0 : -1}
            onClick={() => onPick(tab.id)}
            onKeyDown={(event) => move(event, index)}
          >
            <span class="clip">{tab.label}</span>
            {tab.count ? <span class={`count ${tab.alarming ? "alarming" : ""}`}>{formatCount(tab.count)}</span> : null}
          </button>
        ))}
      </div>
      <span class="grow" />
      {children}
    </div>
  );
}
